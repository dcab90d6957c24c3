package search

import (
	"math"
	"slices"

	"github.com/skein/skein/internal/base/model"
)

// weights say how much each signal adds to a score.
type weights struct {
	words, meaning float64
	// threadWords and threadMeaning are the shares of those that come from a mail's thread as a whole.
	threadWords, threadMeaning float64
	// likeWords is true if a word counts that is only like one of the question's.
	likeWords bool
	// usualMessage and usualThread bound the lengths, in terms, that BM25 takes as usual.
	usualMessage, usualThread float64
}

// People search in two ways. Some know the words and look them up: "Bolivia pipeline". Others describe in their
// own words what they half remember. A look-up is best served by the very words in one message. A description is
// served by meaning and by all that a thread says, and must not be won by a long digest that has some of any words.
var (
	forLookUp      = weights{words: 0.6, meaning: 0.2, usualMessage: math.Inf(1), usualThread: math.Inf(1)}
	forDescription = weights{
		words: 0.6, meaning: 0.4, threadWords: 0.6, threadMeaning: 0.8,
		likeWords: true, usualMessage: 100, usualThread: 400,
	}
)

const (
	// maxLookUpTerms is the most terms of a look-up.
	maxLookUpTerms = 7
	// usualTerms is the number of terms for which the weight of a description's words is given.
	usualTerms = 12
)

// chooseWeights takes a query for a look-up if it is short and some message has all of its words. One set of
// weights serves all candidates, so that the scores of mail and of chat can be compared.
func (r *ranker) chooseWeights() weights {
	chatLines := 0
	for _, e := range r.evidence {
		if e.Kind == model.Chat {
			chatLines++
		}
	}
	switch {
	case 2*chatLines > len(r.evidence): // A line needs its window and like words, however it is asked for.
		return forDescription
	case len(r.terms) <= maxLookUpTerms && slices.Contains(r.coverages, 1):
		return forLookUp
	}
	// A score by words is a mean over the terms. The more terms there are, the less of it is chance.
	w := forDescription
	w.words *= math.Sqrt(float64(min(len(r.terms), 2*usualTerms)) / usualTerms)
	return w
}
