package request

import "slices"

// intentions open a promise.
var intentions = NewPhrases(`i|we will; i am going|planning to; i|we promise to; i plan|intend to; i should have it|this|them|a`)

// bareIntentions do so at the start of a clause: "Will send it tonight."
var bareIntentions = NewPhrases("will; let me")

// hedges may stand between an intention and its verb.
var hedges = NewPhrases(`
	also; then; just; now; certainly; definitely; personally; soon; first; surely; promptly; immediately
	try|attempt|plan|endeavor|endeavour to; try and; go ahead and; be|make sure to; do my|our best to; be glad|happy to`)

// deeds are what someone can be held to. "I will be in Paris" and "we will see" promise nothing.
var deeds = NewPhrases(`
	add|arrange|ask|book|bring|call|check|circulate|complete|confirm|contact|coordinate|deliver|distribute|draft|email|fax|file
	finalize|finish|fix|forward|handle|investigate|mail|merge|notify|pay|phone|ping|post|prepare|provide|push|refund|reply
	resend|respond|review|revise|schedule|send|share|ship|sign|submit|test|transfer|update|upload|verify|write|print|inform|advise
	join|meet|order|reserve|raise|release|publish|resubmit|report|rebase|pass|invite|brief|dig|revert
	issue|cancel|replace|approve|invoice|bill|credit|reimburse|repay|remit|settle|wire|deposit|renew|repair|dispatch|collect
	reschedule|rebook|reissue|reprint|process|correct|amend|countersign|install|deploy|remove|delete|buy|register
	return it|them|the|your|this|that|these|those|a|my|our|his|her|everything; drop off|it|them; sort out|it|this|that; fill in|out
	e mail; double check; follow up; find out; reach out; set up; set it|that|this|something up; take care|a; look into|at|over|for
	get back|you|it|this|that|them|these|those|with|in|the|a|an|some|something|him|her; get * to
	give you|him|her|them|it; give * a call|ring|try|go|shot; let you|everyone|him|her|them know; let * know; keep you|everyone
	have it|them|this|that|something; have * send|call|set|contact|schedule|get|prepare|look|forward
	have the|a|an|my|our * ready|done|to|by; have the|a|an|my|our * * ready|done|by
	talk|speak to|with; put together|it|this|that; work on|with; pick up|it|you; do it|that|this|so; make the|sure|a|it|these|those
	open a|an; create a|an; run it|the|this|a; try it|that|this
	be sending|forwarding|calling|contacting|getting|preparing|setting|providing|circulating|posting|submitting; be in touch`)

// conditions at the start make an offer of a promise.
var conditions = NewPhrases("if; unless; should you; in case; otherwise")

// Promises reports whether a sentence says that its writer will do something.
func (w Words) Promises() bool {
	if slices.Contains(w, "?") || w.lengthAt(0, conditions) > 0 {
		return false
	}
	for i := range w {
		length := w.lengthAt(i, intentions)
		if length == 0 && w.startsClause(i) && w.at(i+1) != "i" {
			length = w.bareIntentionAt(i)
		}
		if length > 0 && !w.isSupposedAt(i) && w.lengthAt(w.skip(i+length, hedges), deeds) > 0 {
			return true
		}
	}
	return false
}

// bareIntentionAt returns the length of an intention without a subject. After a comma it must follow a word
// such as "thanks", since in "Ada, our lawyer, will call" the subject is someone else.
func (w Words) bareIntentionAt(i int) int {
	if i > 0 && !slices.Contains([]string{"thanks", "ok", "okay", "sure", "yes", "great", "sorry"}, w.at(i-2)) {
		return 0
	}
	return w.lengthAt(i, bareIntentions)
}

// isSupposedAt reports whether the intention at an index is only supposed, as in "I doubt I will finish".
// "The part that I am going to add" only says which part is meant.
func (w Words) isSupposedAt(i int) bool {
	if (w.at(i-1) == "that" || w.at(i-1) == "which") && w.at(i+1) == "am" {
		return true
	}
	return w.lengthAt(i-1, suppositions) > 0
}

var suppositions = anyOf("if whether when how what doubt think maybe perhaps sure")
