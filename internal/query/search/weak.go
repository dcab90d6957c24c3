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

// isWeak reports whether there are matches, but no good one.
func isWeak(ranked []*scored, messages int) bool {
	return len(ranked) > 0 && !slices.ContainsFunc(ranked, func(s *scored) bool {
		if !s.Embedded {
			return s.words >= strongWords/2
		}
		return s.words >= strongWords || s.Cosine >= strongCosine(messages)
	})
}
