// Package request tells whether an English sentence asks for something or promises something.
//
// Rules find a sentence's [Form], its promise and its stock phrases. A small fitted [Model] then
// judges whether it asks for anything. Start reading at [Model.Asks] and [Words.Promises].
package request

import "slices"

// thresholds has the least probability of a request in each form. The training data rejects many plain
// questions that a reader is expected to answer, so theirs is low.
var thresholds = [...]float64{Statement: 0.7, Order: 0.5, Question: 0.25, Appeal: 0.5}

// Asks reports whether a sentence is a request or a proposal, and has at least a given form.
// An offer counts only where a statement does. Of a sentence with a courtesy, the rest is judged.
func (m Model) Asks(w Words, least Form) bool {
	if w.isStock() || least > Statement && w.isOffer() {
		return slices.ContainsFunc(w.besideCourtesy(), func(rest Words) bool { return m.Asks(rest, max(least, Order)) })
	}
	form := w.Form()
	switch {
	case form < least:
		return false
	case form == Statement && (!w.Has(persons) || w.Promises()):
		return false
	case form == Order && w.Has(reminders):
		return true
	}
	return m.Probability(w) >= thresholds[form]
}

// The training data has reminders mostly from advertisements, which Skein leaves out as bulk mail.
var reminders = NewPhrases("do not forget to; remember to")

// A statement without one of these is about something else than the writer and the reader.
var persons = anyOf("i me my we us our you your")
