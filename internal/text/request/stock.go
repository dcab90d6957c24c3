package request

// stockPhrases mark a sentence that only looks like a request: a pointer, a courtesy, a legal notice or an advertisement.
var stockPhrases = NewPhrases(`
	please find attached|enclosed|below|herewith; attached|enclosed|below please find; attached|enclosed|below , please find
	please find the|my|our attached|attachment|enclosed; please see below|above|attached; please see the attached|following
	see below|above|attached; please note; note that; please be advised|aware|informed|assured
	please keep in mind; please excuse|forgive|pardon
	please accept my|our; please ignore|disregard; do not hesitate; feel free; correct me if; bear with me|us
	how are you; how have you been; how are things; how is it going; how was your; what is up; take care ,|!
	keep up the; keep it up; keep it|this|that in mind; keep in touch; stay in touch; stay tuned; guess what; who knows
	can you believe|imagine; is not that|it; give my best|regards|love; let us hope|say|face|assume|see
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
	return (w.Has(stockPhrases) || w.Has(openOffers)) && !w.Has(realAsks)
}
