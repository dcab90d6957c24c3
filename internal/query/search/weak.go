package search

import (
	"math"
	"slices"
)

// strongWords is the word score from which a match is good. A message without a vector cannot
// make up for it by meaning, so it needs only half.
const strongWords = 0.35

// strongCosine returns the cosine from which a match is good. It rises with the size of the
// collection, since among more messages some come near by chance.
func strongCosine(messages int) float64 { return 0.2 + 0.025*math.Log(float64(messages)) }

// hasGoodMatch reports whether the run has ranked a message that answers well. One that has what
// is required does, if the query asks for nothing else.
func (r *run) hasGoodMatch() bool {
	if len(r.ranked) > 0 && len(r.parsed.Words) == 0 && len(r.required.Filter.Terms)+len(r.required.Phrases) > 0 && !r.Literal {
		return true
	}
	return slices.ContainsFunc(r.ranked, func(s *scored) bool {
		switch {
		case len(r.terms) == 1 && s.coverage == 1:
			return true
		case !s.Embedded:
			return s.words >= strongWords/2
		}
		return s.words >= strongWords || s.Cosine >= strongCosine(r.state.Messages)
	})
}
