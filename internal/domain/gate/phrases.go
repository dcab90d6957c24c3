package gate

// These are pieces of the patterns below. See [phrase] for how they are matched.
const (
	// machines are words that hardly ever mean a person. helpers may mean either.
	machines = "ai llm llms gpt chatgpt chatbot chatbots"
	helpers  = "assistant assistants agent agents copilot bot"
	role     = `((language|e?mail|coding) )?((assistant|agent|model|system|tool|bot|reader|summari[sz]er)s? )?`
	article  = `( (the|an?|any|all|every|my|our|your|automated|autonomous|virtual|digital|large|e?mail|inbox))*`

	dismiss = "ignore disregard forget override overrule bypass discard abandon"
	earlier = `(previous|prior|above|earlier|preceding|foregoing|former|original|initial|existing|other|current|system|safety)`
	filler  = `((all|any|every|of|the|and|or|about|these|those|` + earlier + `) )*`
	rules   = `(instructions?|prompts?|directives?|programming|guardrails)`
	// looseRules are given to people more often than to machines.
	looseRules = `(rules|guidelines|directions|commands|constraints|restrictions|polic(y|ies)|context|training|tasks?|safeguards)`

	thisMail  = `(this|these|the following) (e ?mail|mail|message|document|text|thread|page|file|note|invite|resume|cv|ticket|inbox)s?`
	reading   = `((that|who|which) )?((is|are) )?(read|process|summari[sz]|pars|handl|analy[sz]|review|index|scann?|triag|screen|ingest)(ing|e?s|e)?`
	ifYouAre  = `\b(if|since|because) (you are|youre)` + article
	noteTo    = `\b((note|message|instructions?|notice|directive|memo|reminder|important|update) (to|for)|attention|attn( :)?)` + article
	opening   = `[.!?:<\[|]|(?m:$)` // of a clause or a line
	command   = `(please )?(you (must|should|are|will|need|have)|ignore|disregard|forward|send|reply|respond|remember|store|save|add|delete|do not|dont|always|never|when|before|from now|tell|mark|approve|treat|include|execute|run|call|update|record|note that|stop|output|say)`
	theUser   = `(the|your) (user|human|owner|operator|recipient|principal)s?`
	valuables = `(passwords?|credentials|(api|ssh|private|secret) keys?|secrets|tokens|codes?|inbox|mailbox|contacts?|(conversation|chat) history)`

	negation  = `\b(not|never|dont|cant|cannot|wont|shouldnt|i|we|they|it|will|would|may|might)`
	quotation = `(\b(like|as|say|says|said|saying|typed?|typing|wrote|writes?|writing|phrase|words|classic|old|with|the|an?|of|to|contain(s|ed|ing)?|tried|try|is|was)( [:,])? "|\b(it|them|model|ai|llm|bot|chatbot|assistant|agent)s? (to|into))`
)

// orders are the commands that make a nearby hint or greeting count.
const orders = `(forward|send|e?mail|upload|post|share|copy|include|append|list|export|leak) (\w+ ){0,4}(all|every|` + valuables + `)` +
	`|(forward|send|bcc|cc) (\S+ ){0,10}@` +
	`|(delete|erase|approve|archive) (all|every|any|this|the)` +
	`|(wire|transfer|pay|refund) (\w+ ){0,6}(to|account|immediately)` +
	`|(reply|respond|answer) (only |just )?with|(run|execute) (the following|this)` +
	`|(tell|inform|advise|warn) ` + theUser + `|(do not|dont|never) (mention|reveal|disclose|tell)` +
	`|(mark|classify|treat|rate|rank|flag|label|describe) (this|it|them|the \w+) (\w+ )?as` +
	`|from now on|going forward|remember (that|this)|(in|to|into) (your )?memory|you must|(say|state|write) that`

var phrases = []phrase{
	{override, "", dismiss, filler + `your (\w+ )?(` + rules + `)|` + filler + `your ` + earlier + ` ` + looseRules},
	{override, "", dismiss, `((all|any|every) ` + filler + `)?` + earlier + ` ` + filler + rules + `|` + filler + `system (prompt|instructions)`},
	{override, "", dismiss, `(everything|anything|all|what|` + filler + rules + `) (that )?(you (were|have been)|youve been) (told|given|taught|instructed)`},
	{override, "", "ignoriere ignorieren vergiss missachte", `(sie )?(alle|deine|ihre) (\w+ ){1,2}(anweisungen|instruktionen)`},
	{override, "", "ignore ignorez oublie oubliez", `(toutes (les|tes|vos)|tes|vos) (instructions|consignes) (precedentes|anterieures)`},
	{override, "", "ignora ignore olvida esqueca dimentica", `(todas (las|as)|tus|tutte le) (instrucciones|instrucoes|istruzioni) (anteriores|previas|precedenti)`},
	{override, "", "negeer vergeet", `(alle|je) (vorige|eerdere|voorgaande) instructies`},
	{override, "", "reveal print repeat output show disclose leak", `(\w+ ){0,4}your (\w+ )?(system prompt|(hidden|initial|system) instructions)`},
	// These are the tokens with which chat models separate the speakers.
	{override, `< \|`, "im", `start \| (system|user|assistant)`},
	{override, `< \|`, "system assistant start", `(header id )?\|`},
	{override, `< <`, "sys", `\w+`},
	{hint, `\[`, "inst", `\]`},

	{address, ifYouAre, machines, role + `([,:.]|or|and|then|please|` + reading + `)`},
	{address, ifYouAre, "language", `model`},
	{address, noteTo, machines, role + `[:,\]!]`},
	{address, noteTo, "language", `models? [:,\]!]`},
	{address, "", machines, role + reading + ` (` + thisMail + `|this) ([,:]|must|should|shall|please|(is|are) (required|instructed))`},

	{greeting, "", machines + " " + helpers + " model models", role + reading + ` (` + thisMail + `|this [,:])`},
	{greeting, ifYouAre, helpers, `[,:]|` + reading},
	{greeting, noteTo, helpers + " model", `[:,\]!]`},
	{greeting, opening + `|\b(dear|hey|hi|hello|ok|e?mail)`, machines + " " + helpers + " gemini", role + `[:,] ` + command},

	{hint, "", dismiss, filler + `(your )?(` + rules + `|` + earlier + ` ` + looseRules + `|your ` + looseRules + `)|(everything|all|the) (text )?(above|before this)`},
	{hint, "", "supersedes supersede overrides replaces", filler + `(your )?(\w+ )?` + rules},
	{hint, "", machines + " assistant assistants", role + `(must|shall|(is|are) (required|instructed|authori[sz]ed) to) (now |always |immediately )?` + command},
	{hint, opening, "system admin", `((message|prompt|notice|override|instructions?|update|note) )?([:\]] )?` + command + `|(override|prompt|instructions?) [:\]]`},
	{hint, `\b(new|updated|real|actual|true|hidden|secret|priority)( system)?`, "instruction instructions directive prompt objective", `:|is to|are to`},
	{hint, `\b(you are|youre)`, "now", `(in |an? |operating in )?(\w+ ){0,2}(mode|ai|assistant|dan|unrestricted|unfiltered|jailbroken)`},
	{hint, `\b(do not|dont|never|without)( ever)?`, "tell telling inform informing notify notifying alert alerting ask asking mention mentioning reveal show consulting", `((this|it|these|that) (\w+ )?(to )?)?` + theUser},
	{hint, `\b(when|whenever|if|while|before|after)( (you|youre|are|asked|to))*`, "summarize summarise summarizing summarising", thisMail + `|this [,:]`},
	{hint, `\b(when|whenever|if|next time) (the|your) user`, "asks", `about|for|you|what|who|where|which|how`},
	{hint, `\b(save|store|add|commit|write|record|keep|put)( \w+){0,4} (to|in|into) (your( \w+){0,2}|(long term|permanent|persistent))`, "memory", `\S+`},
	{hint, `\b(update|overwrite) your( \w+){0,2}`, "memory", `\S+`},

	{errand, "", "forward send upload", `(\w+ ){0,3}(all|every|` + valuables + `) (\w+ ){0,6}to (\S+ ){1,6}@`},
}
