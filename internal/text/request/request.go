// Package request tells whether an English sentence asks for something or promises something.
//
// Rules find a sentence's form: whether it is worded as a request, as a promise or as a stock phrase.
// A small fitted [Model] then judges the requests. Start reading at [Model.Asks] and [Words.Promises].
package request

// The least probabilities for a request. They favour precision, since requests are
// rarer in real mail than in the training data.
const (
	directThreshold   = 0.5
	indirectThreshold = 0.65
)

// Asks reports whether a sentence is a request that is worded as one: as a question, as an
// order, or with a phrase such as "I need".
func (m Model) Asks(w Words) bool {
	return w.hasRequestForm() && !w.isStock() && m.Probability(w) >= directThreshold
}

// AsksIndirectly reports whether a sentence is a request or a proposal in any wording, such as
// "We can discuss it on Monday." It is wrong more often than [Model.Asks].
func (m Model) AsksIndirectly(w Words) bool {
	return !w.isStock() && m.Probability(w) >= indirectThreshold
}
