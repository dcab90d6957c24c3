package sqlite

import (
	"context"
	"database/sql"
	"maps"
	"math"
	"math/bits"
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

// A search by vector reads and compares the vectors of those memories whose sketches are nearest:
// rescoreFactor for each that it is to return, and at least minRescored.
const (
	rescoreFactor = 4
	minRescored   = 64
)

func (c *collection) MatchMemories(ctx context.Context, q store.MatchQuery) ([]model.ID, error) {
	if q.Limit <= 0 || len(q.Terms)+len(q.Vector) == 0 {
		return nil, nil
	}
	passing, err := c.passingMemories(ctx, q.Filter)
	if err != nil {
		return nil, err
	}
	if len(q.Terms) > 0 {
		return c.matchMemoryTerms(ctx, q, passing)
	}
	best, err := c.nearestMemories(ctx, q.Vector, passing, q.Limit)
	if err != nil {
		return nil, err
	}
	return c.latestMemories(ctx, best, 0)
}

// matchMemoryTerms fills the last places from the memories that tie for them: with the nearest
// if there is a vector, and then with the latest.
func (c *collection) matchMemoryTerms(ctx context.Context, q store.MatchQuery, passing bitmap) ([]model.ID, error) {
	holders, err := c.tagged(ctx, withMark(termMark, q.Terms))
	if err != nil {
		return nil, err
	}
	best, tied := bestByRarity(holders, passing, q.Limit)
	if open := q.Limit - best.count(); len(q.Vector) > 0 && tied.count() > open {
		nearest, err := c.nearestMemories(ctx, q.Vector, tied, open)
		if err != nil {
			return nil, err
		}
		best.addAll(nearest)
		tied.removeAll(nearest)
	}
	ids, err := c.latestMemories(ctx, best, 0)
	if err != nil || len(ids) >= q.Limit {
		return ids, err
	}
	latest, err := c.latestMemories(ctx, tied, q.Limit-len(ids))
	return append(ids, latest...), err
}

// bestByRarity scores each passing memory by the rarity of the terms that it holds. It returns
// all that have the score of the last place, and the fewer than limit that are above it.
func bestByRarity(holders []bitmap, passing bitmap, limit int) (above, tied bitmap) {
	total := float64(passing.count())
	scores := map[int64]*[blockSize]float32{}
	for _, set := range holders {
		set = set.and(passing)
		rarity := float32(math.Log1p(total / float64(set.count())))
		for block, word := range set {
			inBlock := scores[block]
			if inBlock == nil {
				inBlock = new([blockSize]float32)
				scores[block] = inBlock
			}
			for ; word != 0; word &= word - 1 {
				inBlock[bits.TrailingZeros64(word)] += rarity
			}
		}
	}
	// Few scores differ, since each is a sum of some of the same weights.
	counts := map[float32]int{}
	eachScore(scores, func(_ int64, score float32) { counts[score]++ })
	last := lastPlace(counts, limit)

	above = bitmap{}
	tied = bitmap{}
	eachScore(scores, func(memory int64, score float32) {
		if score > last {
			above.add(memory)
		} else if score == last {
			tied.add(memory)
		}
	})
	return above, tied
}

func eachScore(scores map[int64]*[blockSize]float32, visit func(memory int64, score float32)) {
	for block, inBlock := range scores {
		for i, score := range inBlock {
			if score > 0 {
				visit(block*blockSize+int64(i), score)
			}
		}
	}
}

// lastPlace returns the score at a place, given how many have each score, or 0 if there are fewer.
func lastPlace(counts map[float32]int, place int) float32 {
	for _, score := range slices.Backward(slices.Sorted(maps.Keys(counts))) {
		place -= counts[score]
		if place <= 0 {
			return score
		}
	}
	return 0
}

// nearestMemories returns up to limit of some memories, whose vectors are nearest to the query.
func (c *collection) nearestMemories(ctx context.Context, query []float32, among bitmap, limit int) (bitmap, error) {
	h, err := c.header(ctx)
	if err != nil {
		return nil, err
	}
	sketches := &c.cache().sketches
	if err := sketches.load(ctx, c.db, h); err != nil {
		return nil, err
	}
	c.backend.caches.trim()
	exact := quantize(query)
	shortlist := sketches.nearest(h, sketchOf(exact), among, max(rescoreFactor*limit, minRescored))
	slices.Sort(shortlist) // Neighbours share pages.

	best := topK{k: limit}
	const vectors = "SELECT v.n, v.scale, v.bytes FROM json_each(?) wanted CROSS JOIN memory_vector v ON v.n = wanted.value"
	err = each(ctx, c.db, vectors, []any{numberList(shortlist)}, func(rows *sql.Rows) error {
		var (
			memory int64
			scale  float64
			bytes  sql.RawBytes
		)
		if err := rows.Scan(&memory, &scale, &bytes); err != nil {
			return err
		}
		best.offer(memory, exact.cosine(vector{float32(scale), bytes}))
		return nil
	})
	nearest := bitmap{}
	for _, memory := range best.owners() {
		nearest.add(memory)
	}
	return nearest, err
}
