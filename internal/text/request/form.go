package request

import "slices"

// A Form says how plainly a sentence is worded as a request. A greater one is plainer.
type Form int

// The forms.
const (
	// Statement may still ask or propose: "We can discuss it on Monday."
	Statement Form = iota
	// Order is an imperative or a stated need: "Send me the file." It may also be mere advice.
	Order
	// Question may also be rhetorical.
	Question
	// Appeal turns to the reader: "Please send it", "Could you send it?"
	Appeal
)

// Form returns the plainest form that the sentence has.
func (w Words) Form() Form {
	switch {
	case w.Has(appeals):
		return Appeal
	case w.isQuestion():
		return Question
	case w.Has(needs), w.hasOrder():
		return Order
	}
	return Statement
}

var appeals = NewPhrases(`
	please; let me|us know; can|could|would|will you; can|could someone|anyone|somebody|anybody
	need|like|want|ask|asking|invite you to; need your; if you could|would; i|we ask|request that
	would|will appreciate; would|will really|greatly|much|also appreciate; would|will be appreciated|grateful
	be greatly|much|very|really|highly appreciated|grateful`)

var needs = NewPhrases(`
	let us; any chance; i|we need a|an|the|some|this|it|these|more|help; you need|have to; you will need|have to; you must
	urge|encourage you to; would be great|helpful|good|nice if; i|we expect an|your
	need|should|like|want to meet|discuss|talk|speak|visit|invite|ask|request|schedule|know|hear; we should meet|discuss|talk
	need|like to get together|your; need|like to set up`)

// questionOpenings start a question, or its main clause.
var questionOpenings = NewPhrases(`what|when|where|who|whom|whose|which|how|why|any|anyone|anybody|anything|thoughts|ideas|comments
	do|does|did|is|are|was|were|am|have|has|can|could|would|will|should|may|might`)

// unmarkedQuestions are questions even without their mark.
var unmarkedQuestions = NewPhrases("do|did|have|are you; can|could|should|may i|we; is|are there; does anyone|anybody; how|what about")

var wonderings = NewPhrases("wondering|wonder if|whether")

// isQuestion wants more than a question mark, since that often stands for a character that was lost on the way.
func (w Words) isQuestion() bool {
	hasMark := w.at(len(w)-1) == "?"
	if w.Has(wonderings) || hasMark && slices.Contains(w, "you") {
		return true
	}
	for i := range w {
		if !w.startsClause(i) {
			continue
		}
		opening := w.skip(i, leadIns)
		if w.lengthAt(opening, unmarkedQuestions) > 0 || hasMark && w.lengthAt(opening, questionOpenings) > 0 {
			return true
		}
	}
	return hasMark && w.Has(unmarkedQuestions)
}

// orders are the verbs that often start an order.
var orders = anyOf(`
	add advise approve arrange ask attend book bring call cancel change check come complete confirm contact copy create
	delete discuss distribute do double draft drop email fax file fill find finish fix follow forward get give go handle
	help hold include install invite join keep leave let look mail make meet merge move open pass pay pick ping plan post
	prepare print provide pull push put read register remember remind remove reply reschedule respond return review rsvp
	run save schedule send set share shoot show sign stop submit take talk tell test transfer try update upload use verify
	work write`)

// leadIns may stand before an order or a question.
var leadIns = anyOf("also and but so then just or now otherwise ok okay hey first maybe perhaps")

// Before these, a word such as "call" orders nothing: "Call is at ten", "Review of the contract", "look forward to".
var notOrders = NewPhrases("is|are|was|were|has|will|would|of|:|,|(; forward to; i|we|you|they")

func (w Words) hasOrder() bool {
	// In "I will read it, sign it and send it", the verbs after the commas are no orders.
	promises := w.Promises()
	for i := range w {
		if !w.startsClause(i) || i > 0 && promises {
			continue
		}
		verb := w.skip(i, leadIns)
		isOffer := w.at(verb) == "let" && w.at(verb+1) == "me"
		if w.lengthAt(verb, orders) > 0 && w.lengthAt(verb+1, notOrders) == 0 && !isOffer {
			return true
		}
	}
	return false
}

func (w Words) startsClause(i int) bool {
	return i == 0 || slices.Contains([]string{",", ":", "("}, w[i-1])
}
