package memory

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/text/analysis"
	"github.com/skein/skein/internal/text/index"
)

const (
	// A memory that has none of the question's words needs this cosine.
	leastCosine = 0.25
	// Each vote moves a score by voteShare, and all of them by no more than mostVoted.
	voteShare = 0.05
	mostVoted = 0.25
)

// score returns the records that match, each with the mean of its cosine and of the share
// that it has of the question's words. It also counts those that only words could find.
func (s *Store) score(ctx context.Context, q *Query, pool []*record) (scores map[model.ID]float64, pending int) {
	listing := strings.TrimSpace(q.Text) == ""
	question := vector{}
	byMeaning := !listing && !q.Keyword
	if byMeaning && slices.ContainsFunc(pool, func(r *record) bool { return r.Vector.Model != "" }) {
		question = s.embedQuestion(ctx, q)
	}
	words, scores := wordShares(q.Text, pool), map[model.ID]float64{}
	for i, r := range pool {
		cosine := question.cosine(r.Vector)
		if listing || words[i] > 0 || cosine >= leastCosine {
			scores[r.ID] = (words[i] + max(cosine, 0)) / 2
		}
		if byMeaning && !question.comparable(r.Vector) {
			pending++
		}
	}
	return scores, pending
}

// wordShares weighs each word by its rarity in the pool.
func wordShares(question string, pool []*record) []float64 {
	shares := make([]float64, len(pool))
	total := 0.0
	seen := map[string]bool{}
	for _, term := range analysis.Terms(question) {
		if seen[term] {
			continue
		}
		seen[term] = true
		var holders []int
		for i, key := 0, index.KeyOf(term); i < len(pool); i++ {
			if pool[i].profile.Use(key) != 0 {
				holders = append(holders, i)
			}
		}
		weight := math.Log1p(float64(len(pool)) / float64(max(len(holders), 1)))
		for _, i := range holders {
			shares[i] += weight
		}
		total += weight
	}
	for i := range shares {
		shares[i] /= max(total, math.SmallestNonzeroFloat64)
	}
	return shares
}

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
