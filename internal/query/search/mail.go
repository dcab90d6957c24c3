package search

import (
	"cmp"
	"math"
	"slices"

	"github.com/skein/skein/internal/text/index"
)

// threadSizeBonus, times the log of a thread's size, decides near ties for the longer thread,
// which has more places for an answer.
const threadSizeBonus = 0.005

// These say by how much a thread's opening and its best reply may differ, and still change places. See [ranker.orderByRole].
const (
	describedMargin = 0.06
	answerMargin    = 0.04
	// askingMargin is for an opening with a question mark. Many ask without one, but it may also be a statement.
	askingMargin = 0.1
)

const (
	// A courtesy is a reply of at most courtesyTerms terms, such as "Thanks, Ada". It matches only
	// through its subject and its thread, so its score is lowered to let another message show the thread.
	courtesyTerms = 4
	courtesyShare = 0.7
	// bulkShare lowers the score of newsletters, which mention everything.
	bulkShare = 0.85
)

// scoreThread scores the members of a thread of mail or documents. A question seldom uses the words of
// the one reply that answers it, but the thread as a whole does. So they all share in the thread's score.
func (r *ranker) scoreThread(members []int, whole bag) (matches []*scored) {
	cosine := r.threadCosine(members)
	ofThread := r.weights.words*r.weights.threadWords*whole.bm25(r.terms, r.usualThread, 0) +
		r.weights.meaning*r.weights.threadMeaning*cosine +
		threadSizeBonus*math.Log(float64(len(members)))

	for at, i := range members {
		if r.bags[i].isEmpty() && !r.evidence[i].Embedded {
			continue
		}
		s := r.scoreMail(i, len(members), ofThread)
		s.surroundings = whole
		s.correction = findCorrection(r.evidence, members[at+1:])
		matches = append(matches, s)
	}
	if len(matches) > 1 && matches[0].Message == r.evidence[members[0]].Message {
		r.orderByRole(matches[0], slices.MaxFunc(matches[1:], func(a, b *scored) int { return cmp.Compare(a.score, b.score) }))
	}
	return matches
}

// scoreMail scores a message of a thread with the given size and score.
func (r *ranker) scoreMail(i, size int, ofThread float64) *scored {
	s := r.newScored(i)
	minOwn := 0.0
	if size > 1 {
		minOwn = minOwnWorth
	}
	s.score += ofThread +
		r.weights.words*(1-r.weights.threadWords)*r.bags[i].bm25(r.terms, r.usualMessage, minOwn) +
		r.weights.meaning*(1-r.weights.threadMeaning)*r.cosines[i] +
		namedBonus/2*float64(min(r.senderNames(s.Profile), 2)) // It takes a first and a last name to earn all of it.
	s.score = max(s.score, 0) // A cosine may be negative, and the shares below would then raise the score.
	switch {
	case size > 1 && isCourtesy(s.Profile, r.terms):
		s.score *= courtesyShare
	case index.Profile(s.Profile).Is(index.Bulk):
		s.score *= bulkShare
	}
	return s
}

// threadCosine returns that of the thread's own vector. The nearest chunk stands in for a thread
// that has none, and also if that chunk is in a file, of which the thread's vector knows nothing.
func (r *ranker) threadCosine(members []int) float64 {
	nearest := r.nearest(members)
	cosine, hasVector := r.threadCosines[r.evidence[nearest].Thread]
	switch {
	case !hasVector:
		return r.cosines[nearest]
	case r.evidence[nearest].File != "":
		return max(cosine+r.threadShift, r.cosines[nearest])
	}
	return cosine + r.threadShift
}

// orderByRole lets a thread's opening and its best reply swap their scores, if they are close and the other
// is wanted first. Whoever describes a thread wants its start. Whoever asks a question wants the answer,
// although the mail that asks the same has more of the words. A swap does not move the thread among the others.
func (r *ranker) orderByRole(opening, reply *scored) {
	lead := opening.score - reply.score
	var swaps bool
	switch {
	case r.asked.wantsAnswer && index.Profile(opening.Profile).Is(index.Asks):
		swaps = 0 < lead && lead < askingMargin
	case r.asked.wantsAnswer:
		swaps = 0 < lead && lead < answerMargin
	case len(r.terms) >= minQuestionWords:
		swaps = -describedMargin < lead && lead < 0
	}
	if swaps {
		opening.score, reply.score = reply.score, opening.score
	}
}

// isCourtesy reports whether a message has hardly any words of its own, and none of the question's.
func isCourtesy(profile index.Profile, terms []term) bool {
	return profile.Length()+profile.FileLength() <= courtesyTerms && !slices.ContainsFunc(terms, func(t term) bool {
		use := t.use(profile)
		return use.Own() > 0 && !use.Has(index.InSender)
	})
}
