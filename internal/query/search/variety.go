package search

import (
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/text/index"
)

// People and agents read only the first results, so one thread, one repeated mail or a pile of
// newsletters must not fill them.
const (
	// firstResults is how many results are diversified. Among them are at most maxPerThread hits
	// of one mail thread, maxBulk newsletters, and maxCopies messages with the same text.
	firstResults = 10
	maxPerThread = 6
	maxBulk      = 3
	maxCopies    = 2
	// copyOverlap is the share of terms that two messages must have in common to count as copies.
	copyOverlap = 0.9
	// minCopyTerms is the length below which copies must also share sender and subject. Many short messages are alike.
	minCopyTerms = 8
	// minShareToPass is the share of a demoted message's score that another needs in order to pass it.
	minShareToPass = 0.5
	// maxConsidered bounds how far down the ranking diversify looks.
	maxConsidered = 300
)

// diversify moves the messages that exceed those limits behind the first results. It drops
// nothing and does not depend on the query's limit, so the pages of an answer do not overlap.
func diversify(ranked []*scored, by Grouping) []*scored {
	var (
		first     []*scored // the messages that each begin one of the first results
		kept      []*scored // those, and further hits in the same results
		demoted   []*scored
		perThread = map[model.ID]int{}
		bulk      int
	)
	for i, s := range ranked {
		tooWeak := len(demoted) > 0 && s.score < minShareToPass*demoted[0].score
		if len(first) == firstResults || i == maxConsidered || tooWeak {
			return slices.Concat(kept, demoted, ranked[i:])
		}
		isBulk := index.Profile(s.Profile).Is(index.Bulk)
		switch {
		case by == ByThread && perThread[s.Thread] > 0: // It joins its thread's result, and takes no place of its own.
			kept = append(kept, s)
		case s.Kind != model.Chat && perThread[s.Thread] == maxPerThread,
			isBulk && bulk == maxBulk,
			countCopies(s, first) >= maxCopies:
			demoted = append(demoted, s)
		default:
			first = append(first, s)
			kept = append(kept, s)
			if isBulk {
				bulk++
			}
			perThread[s.Thread]++
		}
	}
	return append(kept, demoted...)
}

// countCopies returns how many of the other messages have nearly the same terms as s.
func countCopies(s *scored, others []*scored) (n int) {
	profile := index.Profile(s.Profile)
	var also index.Use
	if profile.Length() < minCopyTerms {
		also = index.InSender | index.InSubject
	}
	for _, other := range others {
		if profile.Overlap(other.Profile, also) >= copyOverlap {
			n++
		}
	}
	return n
}
