package recall

import (
	"slices"

	"github.com/skein/skein/internal/index"
	"github.com/skein/skein/internal/model"
)

// The first results are what gets read, so no one thing may fill them.
const (
	firstResults  = 10
	mostOfThread  = 6
	mostBulk      = 3
	sameOverlap   = 0.9
	leastForCopy  = 8 // terms; many short messages are alike without being copies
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
		isCopy := func(earlier *scored) bool {
			return profile.Length() >= leastForCopy && profile.Overlap(earlier.Profile) >= sameOverlap
		}
		switch {
		case len(first) == firstResults || i == consideredMax:
			return slices.Concat(ahead, behind, ranked[i:])
		case by == ByThread && ofThread[s.Thread] > 0:
			ahead = append(ahead, s)
		case s.Kind != model.Chat && ofThread[s.Thread] == mostOfThread, profile.Is(index.Bulk) && bulk == mostBulk, slices.ContainsFunc(first, isCopy):
			behind = append(behind, s)
		default:
			if first, ahead = append(first, s), append(ahead, s); profile.Is(index.Bulk) {
				bulk++
			}
			ofThread[s.Thread]++
		}
	}
	return append(ahead, behind...)
}
