package search

import (
	"math"
	"slices"
)

// strongWords is the score in words that makes a good match alone. Without a vector to
// speak for a message, half of it will do.
const strongWords = 0.35

// strongCosine is the cosine that does. The more messages there are, the nearer one comes by chance.
func strongCosine(messages int) float64 { return 0.2 + 0.025*math.Log(float64(messages)) }

// isWeak reports whether something matches, and nothing well.
func isWeak(ranked []*scored, messages int) bool {
	return len(ranked) > 0 && !slices.ContainsFunc(ranked, func(s *scored) bool {
		if !s.Embedded {
			return s.words >= strongWords/2
		}
		return s.words >= strongWords || s.Cosine >= strongCosine(messages)
	})
}
