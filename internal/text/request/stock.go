package request

import "slices"

// stockPhrases mark a sentence that only looks like a request: a pointer or a courtesy.
var stockPhrases = NewPhrases(`
	please find attached|enclosed|below|herewith; attached|enclosed|below please find; attached|enclosed|below , please find
	please find the|my|our attached|attachment|enclosed; please see below|above|attached; please see the attached|following
	see below|above|attached; please note; note that; please be advised|aware|informed|assured
	please keep in mind; please excuse|forgive|pardon
	please accept my|our; please ignore|disregard; do not hesitate; feel free; correct me if; bear with me|us
	how are you; how have you been; how are things; how is it going; how was your; what is up; take care ,|!
	keep up the; keep it up; keep it|this|that in mind; keep in touch; stay in touch; stay tuned; guess what; who knows
	can you believe|imagine; is not that|it; give my best|regards|love; let us hope|say|face|assume|see`)

// notices mark a legal notice or an advertisement, of which no part is a request.
var notices = NewPhrases(`
	intended recipient|recipients|addressee; received this * in error; received this in error; received this * * in error
	notify the sender; delete all copies; consider the environment; do not reply to this; unsubscribe; click here; your address book`)

// openOffers are the conditions of a courtesy: "Let me know if you have any questions."
var openOffers = NewPhrases(`
	if|should you have questions|question|concerns|problems|queries
	if|should you have any|further|more|other|additional questions|question|concerns|problems|queries|issues|trouble
	if|should you have any further|more|other|additional; with any questions; with questions; with any further|other questions
	if there are any questions|problems|concerns; if there are questions
	if|should you need|require anything|more|further|additional|help
	if|should you need|require any; if there is anything; if|how i|we can help|assist; if|how i|we can be of
	if i|we can do anything; for more|further|additional information|details|info; any questions ,|please`)

// offers leave it to the reader whether to act: "Let me know if you would like a copy."
var offers = NewPhrases(`
	if you need|want|wish|prefer; if you would like|prefer; if you are interested; if you have any interest|thoughts
	what i|we can do to help`)

// realAsks keep a sentence that has a courtesy as well: "Please review it and call me if you have questions."
var realAsks = NewPhrases(`please review|send|sign|confirm|approve|complete|forward|read|check|look|prepare|submit|provide|print|take`)

// isOffer reports whether a sentence only offers something.
func (w Words) isOffer() bool { return w.Has(offers) && !w.Has(realAsks) }

// isStock reports whether a sentence is a stock phrase, which nobody is expected to act on.
func (w Words) isStock() bool {
	return (w.Has(stockPhrases) || w.Has(openOffers) || w.Has(notices)) && !w.Has(realAsks)
}

// besideCourtesy returns the parts of a sentence before and after its courtesy that may ask for something themselves.
// Each is shorter than the sentence.
func (w Words) besideCourtesy() []Words {
	if w.Has(notices) {
		return nil
	}
	at := 0
	for at < len(w) && w.lengthAt(at, stockPhrases)+w.lengthAt(at, openOffers)+w.lengthAt(at, offers) == 0 {
		at++
	}
	var parts []Words
	if before := w.beforeCourtesy(at); len(before) > 0 {
		parts = append(parts, before)
	}
	if after := w.afterCourtesy(at); len(after) > 0 {
		parts = append(parts, after)
	}
	return parts
}

// beforeCourtesy returns what precedes the clause of the courtesy at an index: "Could you sign it?"
// of "Could you sign it and call me if you have questions?".
func (w Words) beforeCourtesy(at int) Words {
	for i := at - 1; i > 1; i-- {
		// In "Call me, if you have questions" the condition belongs to the call.
		isCondition := i == at-1 && w.lengthAt(at, stockPhrases) == 0
		if w[i] != "and" && w[i] != "but" && (w[i] != "," || isCondition) {
			continue
		}
		before := slices.Clone(w[:i])
		if before.at(i-1) == "," {
			before = before[:i-1]
		}
		if w.at(len(w)-1) == "?" {
			before = append(before, "?")
		}
		return before
	}
	return nil
}

// pointers are the courtesies whose "please" also holds for an order after them.
var pointers = NewPhrases("please find|see|note; see below|above|attached; attached|enclosed|below")

// objects tell an order from a noun: "and draft a reply" from "and draft contract".
var objects = anyOf("it them the a an this that these those me us your my our by before back and to")

// afterCourtesy returns the request that follows the courtesy at an index: "Please pay it" of
// "Please find attached the invoice, and pay it". What follows a condition depends on it, and is none.
func (w Words) afterCourtesy(at int) Words {
	if w.lengthAt(at, stockPhrases) == 0 {
		return nil
	}
	for i := at + w.lengthAt(at, stockPhrases); i < len(w); i++ {
		if w[i] == "if" {
			return nil
		}
		if w[i] != "and" && w[i] != "but" && w[i] != "," {
			continue
		}
		rest := w[i+1:]
		if rest.StartsWith(appeals) {
			return rest
		}
		if w.lengthAt(at, pointers) > 0 && rest.StartsWith(orders) && rest.lengthAt(1, objects) > 0 {
			return slices.Concat(Words{"please"}, rest)
		}
	}
	return nil
}
