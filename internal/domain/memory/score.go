package memory

import (
	"math"
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

const (
	// A memory that has none of the question's words needs this cosine.
	leastCosine = 0.25
	// Each vote moves a score by voteShare, and all of them by no more than mostVoted.
	voteShare = 0.05
	mostVoted = 0.25
)

// score returns those of the pool that match, each with the mean of its cosine and of the share
// that it has of the question's words. Without a tally, the pool is all that passes the filters.
func (k *recall) score(pool []*record, tally *store.MemoryTally, cosines map[model.ID]float64) map[model.ID]float64 {
	shares := wordShares(k.terms, pool, tally)
	scores := map[model.ID]float64{}
	for i, r := range pool {
		if k.listing() || shares[i] > 0 || cosines[r.ID] >= leastCosine {
			scores[r.ID] = (shares[i] + max(cosines[r.ID], 0)) / 2
		}
	}
	return scores
}

// wordShares weighs each term by its rarity, and returns each memory's share of the total weight.
func wordShares(terms []string, pool []*record, tally *store.MemoryTally) []float64 {
	shares := make([]float64, len(pool))
	if len(terms) == 0 {
		return shares
	}
	holders := make([][]int, len(terms))
	for i, r := range pool {
		for _, term := range termsOf(r.searchable()) {
			if t, asked := slices.BinarySearch(terms, term); asked {
				holders[t] = append(holders[t], i)
			}
		}
	}
	total := 0.0
	for t := range terms {
		weight := rarity(len(holders[t]), len(pool))
		if tally != nil {
			weight = rarity(tally.Holders[t], tally.Memories)
		}
		for _, i := range holders[t] {
			shares[i] += weight
		}
		total += weight
	}
	for i := range shares {
		shares[i] /= max(total, math.SmallestNonzeroFloat64)
	}
	return shares
}

func rarity(holders, memories int) float64 {
	return math.Log1p(float64(memories) / float64(max(holders, 1)))
}

// pending counts the memories that pass the filters, and that only their words could find.
func (k *recall) pending(pool []*record, tally *store.MemoryTally, cosines map[model.ID]float64) int {
	switch {
	case !k.byMeaning():
		return 0
	case tally != nil && k.question == nil:
		return tally.Memories
	case tally != nil:
		return tally.Pending
	}
	pending := 0
	for _, r := range pool {
		if _, compared := cosines[r.ID]; !compared {
			pending++
		}
	}
	return pending
}

// usefulness is the factor by which feedback moves a memory's score.
func (r *record) usefulness() float64 {
	var moved float64
	for _, v := range r.Votes {
		if v.Helpful {
			moved += voteShare
		} else {
			moved -= voteShare
		}
	}
	return 1 + min(max(moved, -mostVoted), mostVoted)
}

func rounded(score float64) float64 { return math.Round(1000*score) / 1000 }
