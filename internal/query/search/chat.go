package search

import (
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

// A line of chat often means nothing alone: "yes, 15% then". So the lines around it
// speak for it, where the whole thread would for a mail.
const (
	// reach is how many lines on each side lend their words.
	reach = 2
	// lentShare is what a word of the next line is worth, and it shrinks so with each line.
	lentShare = 0.6
	// windowShare is how much of a line's score comes from it and its neighbours together.
	windowShare = 0.5
)

// stretches splits the evidence of one conversation wherever lines may lie between that were not read.
// A line without a date stands alone, since nothing says which lines were around it.
func (n nominees) stretches(evidence []store.Evidence, lines []int) (all [][]int) {
	nominated := func(i int) bool { return n.messages[evidence[i].Message] != model.None }
	start := 0
	for at := 1; at < len(lines); at++ {
		inContext := at < threadContext && n.threads[evidence[lines[at]].Thread]
		undated := evidence[lines[at-1]].Date.IsZero()
		if undated || !inContext && !slices.ContainsFunc(lines[max(at-reach, 0):min(at+reach, len(lines))], nominated) {
			all = append(all, lines[start:at])
			start = at
		}
	}
	return append(all, lines[start:])
}

// lend replaces the thread's signals, for each line of one stretch, by those of
// the line together with its neighbours.
func lend(evidence []store.Evidence, lines []int, terms []term, words, meaning []signal) {
	bags := make([]bag, len(lines))
	for at, i := range lines {
		bags[at] = bagOf(evidence[i].Profile, terms)
	}
	for at, i := range lines {
		window := bag{bags[at].length, slices.Clone(bags[at].terms)}
		cosine := meaning[i].message
		weight := 1.0
		for distance, share := 1, lentShare; distance <= reach; distance, share = distance+1, share*lentShare {
			for _, near := range []int{at - distance, at + distance} {
				if near < 0 || near >= len(lines) {
					continue
				}
				for t, p := range bags[near].terms {
					window.terms[t].own += share * p.own
				}
				cosine = cosine + share*meaning[lines[near]].message
				weight = weight + share
			}
		}
		meaning[i].thread = cosine / weight
		if len(terms) > 0 {
			words[i].thread = window.bm25(terms, float64(window.length), 0)
		}
	}
}

// neighbours returns the lines that are shown with the one at an index: two before it,
// to which it may be the answer, and one after.
func neighbours(evidence []store.Evidence, lines []int, at int) (ids []model.ID) {
	for near := max(at-reach, 0); near < min(at+2, len(lines)); near++ {
		if near != at {
			ids = append(ids, evidence[lines[near]].Message)
		}
	}
	return ids
}
