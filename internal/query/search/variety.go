package search

import (
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/text/index"
)

// The first results are what gets read, so no one thing may fill them.
const (
	firstResults = 10
	mostOfThread = 6
	mostBulk     = 3
	mostCopies   = 2
	sameOverlap  = 0.9
	// Many messages of fewer terms are alike, and are copies only with one sender and subject.
	leastForCopy = 8
	// What is moved back still comes before a match of less than this share of its score.
	leastToPass   = 0.5
	consideredMax = 300
)

// varied moves copies, and what is too much of one thread of mail or of newsletters, behind
// the first results. It drops nothing, and does not depend on a limit, so pages agree.
func varied(ranked []*scored, by Grouping) []*scored {
	var (
		first, ahead, behind []*scored
		ofThread             = map[model.ID]int{}
		bulk                 int
	)
	for i, s := range ranked {
		profile := index.Profile(s.Profile)
		switch {
		case len(first) == firstResults, i == consideredMax, len(behind) > 0 && s.score < leastToPass*behind[0].score:
			return slices.Concat(ahead, behind, ranked[i:])
		case by == ByThread && ofThread[s.Thread] > 0:
			ahead = append(ahead, s)
		case s.Kind != model.Chat && ofThread[s.Thread] == mostOfThread, profile.Is(index.Bulk) && bulk == mostBulk, copiesOf(s, first) >= mostCopies:
			behind = append(behind, s)
		default:
			first = append(first, s)
			ahead = append(ahead, s)
			if profile.Is(index.Bulk) {
				bulk++
			}
			ofThread[s.Thread]++
		}
	}
	return append(ahead, behind...)
}

func copiesOf(s *scored, among []*scored) (n int) {
	profile := index.Profile(s.Profile)
	var also index.Use
	if profile.Length() < leastForCopy {
		also = index.InSender | index.InSubject
	}
	for _, other := range among {
		if profile.Overlap(other.Profile, also) >= sameOverlap {
			n++
		}
	}
	return n
}
