package sqlite

import (
	"context"
	"database/sql"
	"slices"

	"github.com/skein/skein/internal/base/int8vec"
	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

// A search with a vector scores every memory by its sketch, and then the best of them by their
// vectors: rescoreFactor for each that it is to return, and at least minRescored.
const (
	rescoreFactor = 8
	minRescored   = 64
)

func (c *collection) MatchMemories(ctx context.Context, q store.MemoryQuery) ([]model.ID, error) {
	if q.Limit <= 0 || len(q.Terms)+len(q.Vector) == 0 {
		return nil, nil
	}
	matching, err := c.passingMemories(ctx, q.Filter)
	if err != nil {
		return nil, err
	}
	var weights weightSums
	if len(q.Terms) > 0 {
		weights, matching, err = c.sumWeights(ctx, q.Terms, matching)
		if err != nil {
			return nil, err
		}
	}
	if len(q.Vector) == 0 {
		return c.heaviestMemories(ctx, weights, matching, q.Limit)
	}
	best, err := c.nearestMemories(ctx, q, weights, matching)
	if err != nil {
		return nil, err
	}
	return c.latestMemories(ctx, best, 0)
}

// weightSums holds, by segment, the total weight of the terms that each memory has.
type weightSums map[int64]*[segmentSize]float32

func (s weightSums) of(memory int64) float32 {
	sums := s[segmentOf(memory)]
	if sums == nil {
		return 0
	}
	return sums[memory%segmentSize]
}

// sumWeights also returns those of the passing memories that have any of the terms.
func (r reader) sumWeights(ctx context.Context, terms []store.WeightedTerm, passing bitmap) (weightSums, bitmap, error) {
	tags := make([]string, len(terms))
	for i, t := range terms {
		tags[i] = termMark + t.Term
	}
	holders, err := r.tagged(ctx, tags)
	if err != nil {
		return nil, nil, err
	}
	sums := weightSums{}
	for i, set := range holders {
		set.keepOnly(passing)
		for index, s := range set {
			if sums[index] == nil {
				sums[index] = new([segmentSize]float32)
			}
			inSegment := sums[index]
			for offset := range s.offsets() {
				inSegment[offset] += float32(terms[i].Weight)
			}
		}
	}
	return sums, union(holders), nil
}

// heaviestMemories returns the memories with the greatest weights. Of those that tie for the last places, the latest win.
func (r reader) heaviestMemories(ctx context.Context, weights weightSums, among bitmap, limit int) ([]model.ID, error) {
	best := topK{k: limit}
	for memory := range among.all() {
		best.offer(memory, weights.of(memory))
	}
	places := best.owners()
	if len(places) == 0 {
		return nil, nil
	}
	last := weights.of(places[len(places)-1])
	above := bitmap{}
	tied := bitmap{}
	for memory := range among.all() {
		if weights.of(memory) > last {
			above.add(memory)
		} else if weights.of(memory) == last {
			tied.add(memory)
		}
	}
	ids, err := r.latestMemories(ctx, above, 0)
	if err != nil {
		return nil, err
	}
	latest, err := r.latestMemories(ctx, tied, limit-len(ids))
	if err != nil {
		return nil, err
	}
	return append(ids, latest...), nil
}

// nearestMemories returns the memories with the greatest sums of weight and cosine.
func (c *collection) nearestMemories(ctx context.Context, q store.MemoryQuery, weights weightSums, among bitmap) (bitmap, error) {
	h, err := c.header(ctx)
	if err != nil {
		return nil, err
	}
	sketches, err := c.loadSketches(ctx, h)
	if err != nil {
		return nil, err
	}
	query := int8vec.Quantize(q.Vector)
	shortlist := sketches.best(h, query, weights, among, max(rescoreFactor*q.Limit, minRescored))
	slices.Sort(shortlist) // Neighbours share pages.

	best := topK{k: q.Limit}
	const vectors = `SELECT wanted.value, coalesce(v.scale, 0), v.bytes
		FROM json_each(?) wanted LEFT JOIN memory_vector v ON v.n = wanted.value`
	err = each(ctx, c.db, vectors, []any{numberList(shortlist)}, func(rows *sql.Rows) error {
		var (
			memory int64
			scale  float64
			bytes  sql.RawBytes
		)
		if err := rows.Scan(&memory, &scale, &bytes); err != nil {
			return err
		}
		best.offer(memory, weights.of(memory)+query.Cosine(int8vec.Vector{Bytes: bytes, Scale: float32(scale)}))
		return nil
	})
	if err != nil {
		return nil, err
	}
	nearest := bitmap{}
	for _, memory := range best.owners() {
		nearest.add(memory)
	}
	return nearest, nil
}
