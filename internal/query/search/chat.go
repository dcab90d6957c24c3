package search

import (
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

// A line of chat often means nothing alone: "yes, 15% then". So a line is scored together with a
// window of the lines around it, in the way that a mail is scored together with its thread.
const (
	// windowLines is how many lines on each side are in the window.
	windowLines = 2
	// neighbourWeight is the weight of the adjacent line. It is multiplied in again for each further line.
	neighbourWeight = 0.6
	// windowShare is how much of a line's score comes from its window.
	windowShare = 0.5
)

// contiguous splits the lines of one conversation, given as indexes into evidence, wherever lines
// that were not read may lie between two of them. A search reads the first lines of a leading
// thread, and the window around each candidate. A line without a date stands alone, since its
// neighbours are unknown.
func (c candidates) contiguous(evidence []store.Evidence, lines []int) (pieces [][]int) {
	isCandidate := func(i int) bool { return c.messages[evidence[i].Message] != model.None }
	start := 0
	for at := 1; at < len(lines); at++ {
		inContext := at < threadContext && c.threads[evidence[lines[at]].Thread]
		inWindow := slices.ContainsFunc(lines[max(at-windowLines, 0):min(at+windowLines, len(lines))], isCandidate)
		afterUndated := evidence[lines[at-1]].Date.IsZero()
		if afterUndated || !inContext && !inWindow {
			pieces = append(pieces, lines[start:at])
			start = at
		}
	}
	return append(pieces, lines[start:])
}

// scoreWindows replaces the thread's score, in the signals of some contiguous lines, with that of each line's window.
func scoreWindows(evidence []store.Evidence, lines []int, terms []term, words, meaning []signal) {
	bags := make([]bag, len(lines))
	for at, i := range lines {
		bags[at] = bagOf(evidence[i].Profile, terms)
	}
	for at, i := range lines {
		window := bag{length: bags[at].length, terms: slices.Clone(bags[at].terms)}
		cosines := meaning[i].message
		totalWeight := 1.0
		weight := 1.0
		for distance := 1; distance <= windowLines; distance++ {
			weight *= neighbourWeight
			for _, near := range []int{at - distance, at + distance} {
				if near < 0 || near >= len(lines) {
					continue
				}
				for t, p := range bags[near].terms {
					window.terms[t].own += weight * p.own
				}
				cosines += weight * meaning[lines[near]].message
				totalWeight += weight
			}
		}
		meaning[i].thread = cosines / totalWeight
		if len(terms) > 0 {
			words[i].thread = window.bm25(terms, float64(window.length), 0)
		}
	}
}

// neighbours returns the lines that are shown with lines[at]: the two before it, which it may
// answer, and the one after it.
func neighbours(evidence []store.Evidence, lines []int, at int) (ids []model.ID) {
	for near := max(at-windowLines, 0); near < min(at+2, len(lines)); near++ {
		if near != at {
			ids = append(ids, evidence[lines[near]].Message)
		}
	}
	return ids
}
