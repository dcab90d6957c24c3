package request

import (
	"slices"
	"strings"
)

// verbLeads stand before the verb of a request or a promise.
var verbLeads = NewPhrases(`
	please; can|could|would|will you|someone|anyone|somebody|anybody|we; you can|could|would|must|should; you mind
	i|we will; let me|us; need|needs|have|going|able|plan|intend|promise|remember|forget|like|want|you|chance|possible to`)

// beforeVerbs may stand between such a lead and its verb.
var beforeVerbs = NewPhrases("please; also; just; possibly; maybe; perhaps; quickly; be able to; ,")

// Verbs returns the verbs that say what a request or a promise is to do: "sign" and "return" in "Please sign and return it".
func (w Words) Verbs() []string {
	var verbs []string
	for i := range w {
		at := i + w.lengthAt(i, verbLeads)
		if at == i && w.startsClause(i) {
			at += w.bareIntentionAt(i)
		}
		isLed := at > i
		if !isLed && !w.startsClause(i) && w.at(i-1) != "and" {
			continue
		}
		at = w.skip(w.skip(w.skip(at, beforeVerbs), hedges), leadIns)
		isOrder := w.lengthAt(at, orders) > 0 || w.lengthAt(at, deeds) > 0
		isVerb := isOrder || isLed && w.lengthAt(at, notVerbs) == 0
		if isVerb && at < len(w) && !slices.Contains(verbs, w[at]) {
			verbs = append(verbs, w[at])
		}
	}
	return verbs
}

var notVerbs = anyOf("can could would will be do have not if the a an i we you to ? ! : ( 0")

var irregularPasts = map[string]string{
	"sent": "send", "resent": "resend", "paid": "pay", "made": "make", "gave": "give", "given": "give", "wrote": "write",
	"written": "write", "spoke": "speak", "spoken": "speak", "told": "tell", "brought": "bring", "bought": "buy", "ran": "run",
	"met": "meet", "built": "build", "took": "take", "taken": "take", "sold": "sell",
}

// IsPastOf reports whether a word is a verb's past tense or participle.
func IsPastOf(word, verb string) bool {
	stem, isRegular := strings.CutSuffix(word, "ed")
	if !isRegular || verb == "" {
		return verb != "" && irregularPasts[word] == verb
	}
	doubled := verb + verb[len(verb)-1:]
	return stem == verb || stem+"e" == verb || stem == doubled || stem == strings.TrimSuffix(verb, "y")+"i"
}

// HasPastOf reports whether the words say that a verb's action has happened. "The signed copy" and "you signed" do not.
func (w Words) HasPastOf(verb string) bool {
	for i, word := range w {
		isOthers := w.at(i-1) == "you" || w.at(i-2) == "you"
		if IsPastOf(word, verb) && !isOthers && w.lengthAt(i-1, notBeforePasts) == 0 {
			return true
		}
	}
	return false
}

var notBeforePasts = anyOf("the a an your my our their his her be get gets getting")

// Clauses splits a sentence at its commas and at "but".
func (w Words) Clauses() []Words {
	var clauses []Words
	start := 0
	for i := 0; i <= len(w); i++ {
		if i < len(w) && w[i] != "," && w[i] != "but" {
			continue
		}
		if i > start {
			clauses = append(clauses, w[start:i])
		}
		start = i + 1
	}
	return clauses
}

// tellings are the verbs of a request for words alone.
var tellings = strings.Fields(`tell let know explain clarify advise suggest recommend confirm comment describe elaborate
	point help shed say think`)

// pleasForAdvice ask for words, whatever their verbs.
var pleasForAdvice = NewPhrases(`
	any|some|your help|advice|ideas|suggestions|thoughts|pointers|hints|insight|insights|guidance|feedback|comments|opinion`)

// actionQuestions ask for an action, though they have the form of a question.
var actionQuestions = NewPhrases(`
	any chance; you mind; you able to; you be able to; possible for you; can|could|may i|we have|get; you can|could`)

// openQuestions want more than yes or no.
var openQuestions = anyOf("what when where who whom whose which how why")

// Inquires reports whether a request asks only for an answer, as "Is it paid?" and "Tell me the price" do, and not for an action.
func (w Words) Inquires() bool {
	verbs := w.Verbs()
	isAction := func(verb string) bool { return !slices.Contains(tellings, verb) }
	switch {
	case w.Form() == Question && !w.Has(actionQuestions), w.StartsWith(openQuestions) && w.isQuestion():
		return true
	case len(verbs) > 0 && !slices.ContainsFunc(verbs, isAction):
		// "Help me move the kiln" wants more than words.
		return !w.Has(helpsToAct)
	}
	return len(verbs) == 0 && w.Has(pleasForAdvice)
}

var helpsToAct = NewPhrases("help me|us move|pay|carry|finish|prepare|set|get|book|send; let me|us have")

var alternatives = NewPhrases("know|me|us|confirm|advise if|whether; confirm")

// TakesYesOrNo reports whether "Yes" may answer a request that [Words.Inquires]. It does not answer "Can you tell me the price?".
func (w Words) TakesYesOrNo() bool { return w.Form() == Question || w.Has(alternatives) }
