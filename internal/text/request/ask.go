package request

import "slices"

// askingPhrases word a request wherever they stand.
var askingPhrases = NewPhrases(`
	?; please; let me|us know; let us; any chance; how|what about
	can|could|would|will|do|did|have|are you; can|could|should|may|will i|we; can|could someone|anyone|somebody|anybody
	i|we need; i|we also|still|really|will|would|just need; you need|have to; you will need|have to; you should|must
	need|like|want|ask|asking|urge|encourage|invite you to; need your; if you could|would; i|we ask|request|suggest|propose
	would|will appreciate; would|will really|greatly|much|also appreciate; would|will be appreciated|grateful
	be greatly|much|very|really|highly appreciated|grateful; would be great|helpful|good|nice if; wondering|wonder if|whether
	would like to meet|discuss|talk|invite|ask|request|schedule|set|get|have|know|see|speak|visit|hear
	we should meet|discuss|talk|get; i|we expect an|your`)

// orders are the verbs that often start an order.
var orders = anyOf(`add advise approve arrange ask attend book bring call cancel change check come complete confirm consider contact
	copy create delete discuss distribute do double draft drop email fax file fill find finish fix follow forward get give go handle help
	hold include install invite join keep leave let look mail make meet merge move open pass pay pick ping plan post prepare print
	provide pull push put read register remember remind remove reply reschedule respond return review rsvp run save schedule send set
	share shoot show sign stop submit take talk tell test transfer try update upload use verify work write`)

// leadIns may stand before an order or a promise.
var leadIns = anyOf("also and but so then just or now otherwise ok okay hey first maybe perhaps")

// After these, a word such as "call" is a noun: "Call is at ten", "Review of the contract".
var afterNouns = anyOf("is are was were has will of : ,")

// hasRequestForm reports whether a sentence is worded as a request.
func (w Words) hasRequestForm() bool {
	if w.Has(askingPhrases) {
		return true
	}
	// In "I will read it, sign it and send it", the verbs after the commas are no orders.
	promises := w.Promises()
	for i := range w {
		if !w.startsClause(i) || i > 0 && promises {
			continue
		}
		verb := w.skip(i, leadIns)
		isOrder := w.lengthAt(verb, orders) > 0 && w.lengthAt(verb+1, afterNouns) == 0
		if isOrder && !w.offersAt(verb) {
			return true
		}
	}
	return false
}

func (w Words) startsClause(i int) bool { return i == 0 || slices.Contains([]string{",", ":", "("}, w[i-1]) }

// offersAt reports whether the words at an index are "let me", which orders nothing.
func (w Words) offersAt(i int) bool { return w.at(i) == "let" && w.at(i+1) == "me" }
