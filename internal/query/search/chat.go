package search

import (
	"math"
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

// A line of chat often means nothing alone: "yes, 15% then". So a line is scored by a window of the lines
// around it. A line weighs less there the more text lies in between. So a burst of short lines
// counts as the one longer line that someone else would have written.
const (
	// windowLines is the most lines on each side that are in a window.
	windowLines = 8
	// A line's weight halves for so many terms of distance. The lines before weigh more, since a line answers those.
	halvingBefore, halvingAfter = 28.0, 14.0
	// Each line adds lineTerms to the distance, and at most longLine for its text.
	lineTerms, longLine = 2.0, 30.0
	// windowShare is how much of a line's words and meaning come from its window.
	windowShare = 0.85
	// speakerBonus is for a line by the person whom the question names. In a chat of a few people, a name
	// is too common to weigh anything as a word.
	speakerBonus = 0.08
	// shortLineEffect lowers the score of a line that says little, such as "haha yes", beside one that says more.
	shortLineEffect = 0.08
)

// nearLines is how many lines on each side are close enough to be shown, or to make a line a match by their words.
const nearLines = 2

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

// scoreChat scores some contiguous lines of a chat.
func (r *ranker) scoreChat(lines []int) (matches []*scored) {
	for at, i := range lines {
		near := lines[max(at-nearLines, 0):min(at+nearLines+1, len(lines))]
		hasNearbyWords := slices.ContainsFunc(near, func(j int) bool {
			return slices.ContainsFunc(r.bags[j].terms, func(p presence) bool { return p.own > 0 })
		})
		if !hasNearbyWords && r.bags[i].isEmpty() && !r.evidence[i].Embedded {
			continue
		}
		s := r.scoreLine(lines, at)
		s.hasNearbyWords = hasNearbyWords
		s.around = neighbours(r.evidence, lines, at)
		// A chat soon changes its subject, so a correction must follow closely.
		later := lines[at+1:]
		s.correction = findCorrection(r.evidence, later[:min(len(later), 2*nearLines)])
		matches = append(matches, s)
	}
	return matches
}

func (r *ranker) scoreLine(lines []int, at int) *scored {
	i := lines[at]
	window, windowCosine := r.window(lines, at)
	words := windowShare*window.bm25(r.terms, 1, 0) + (1-windowShare)*r.bags[i].bm25(r.terms, r.usualMessage, 0)
	cosine := windowShare*windowCosine + (1-windowShare)*r.cosines[i]

	s := r.newScored(i)
	s.surroundings = window
	s.score += r.weights.words*words + r.weights.meaning*cosine
	if r.senderNames(s.Profile) > 0 {
		s.score += speakerBonus
	}
	s.score = max(s.score, 0) * math.Pow((1+min(float64(r.bags[i].length), longLine))/(1+longLine), shortLineEffect)
	return s
}

// window returns the words of the window around lines[at], as a bag of length 1, and its mean cosine.
func (r *ranker) window(lines []int, at int) (window bag, cosine float64) {
	window = bag{length: 1, terms: slices.Clone(r.bags[lines[at]].terms)}
	cosines := mean{r.cosines[lines[at]], 1}
	for _, side := range []struct {
		step    int
		halving float64
	}{{-1, halvingBefore}, {1, halvingAfter}} {
		distance := 0.0
		for n := 1; n <= windowLines; n++ {
			near := at + n*side.step
			if near < 0 || near >= len(lines) {
				break
			}
			line := r.bags[lines[near]]
			between := float64(line.length+r.bags[lines[near-side.step]].length) / 2
			distance += lineTerms + min(between, longLine)
			weight := math.Exp2(-distance / side.halving)
			for t, p := range line.terms {
				window.terms[t].own += weight * p.own
				window.terms[t].like = max(window.terms[t].like, weight*p.like)
			}
			cosines.sum += weight * r.cosines[lines[near]]
			cosines.count += weight
		}
	}
	return window, cosines.value()
}

// neighbours returns the lines that are shown with lines[at]: the two before it, which it may
// answer, and the one after it.
func neighbours(evidence []store.Evidence, lines []int, at int) (ids []model.ID) {
	for near := max(at-nearLines, 0); near < min(at+2, len(lines)); near++ {
		if near != at {
			ids = append(ids, evidence[lines[near]].Message)
		}
	}
	return ids
}
