package sqlite

import (
	"cmp"
	"context"
	"database/sql"
	"math"
	"slices"
	"sync"
)

// A vector is stored as signed bytes and one scale: a quarter of the size of
// floats, and cosines stay within 0.01.
type vector struct {
	scale float32
	bytes []byte
}

func quantize(values []float32) vector {
	var peak float32
	for _, x := range values {
		peak = max(peak, x, -x)
	}
	v := vector{scale: peak / 127, bytes: make([]byte, len(values))}
	for i, x := range values {
		v.bytes[i] = byte(int8(math.Round(float64(x / v.scale))))
	}
	return v
}

// cosine is 0 for vectors of different lengths, which a search can meet while
// another process changes the model.
func (v vector) cosine(w vector) float32 {
	a, b := v.bytes, w.bytes
	if len(a) != len(b) {
		return 0
	}
	product := func(x, y byte) int32 { return int32(int8(x)) * int32(int8(y)) }
	var sum int32
	for ; len(a) >= 4 && len(b) >= 4; a, b = a[4:], b[4:] {
		sum += product(a[0], b[0]) + product(a[1], b[1]) + product(a[2], b[2]) + product(a[3], b[3])
	}
	for i := range a {
		sum += product(a[i], b[i])
	}
	return min(1, max(-1, float32(sum)*v.scale*w.scale))
}

type ownedVector struct {
	vector
	owner int64
}

// A vectorCache holds a collection's vectors in memory, where comparing a query
// with all of them is quicker than an index would be at a mailbox's size.
type vectorCache struct {
	mu          sync.Mutex
	epoch, last int64
	vectors     []ownedVector
}

// load fetches the vectors written since the last call and returns all of them.
// The result is never changed.
func (c *vectorCache) load(ctx context.Context, db querier, h header) ([]ownedVector, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.epoch < h.vectorEpoch {
		c.epoch, c.last, c.vectors = h.vectorEpoch, 0, nil
	}
	err := each(ctx, db, "SELECT n, owner, scale, bytes FROM vector WHERE collection = ? AND n > ? ORDER BY n",
		[]any{h.n, c.last}, func(rows *sql.Rows) error {
			var (
				n int64
				v ownedVector
			)
			if err := rows.Scan(&n, &v.owner, &v.scale, &v.bytes); err != nil {
				return err
			}
			c.last, c.vectors = n, append(c.vectors, v)
			return nil
		})
	return c.vectors, err
}

// nearest returns the owners of the limit vectors that are nearest to query,
// nearest first. A nil allowed allows all.
func nearest(vectors []ownedVector, query vector, allowed map[int64]bool, limit int) []int64 {
	type scored struct {
		owner  int64
		cosine float32
	}
	var best []scored
	for _, v := range vectors {
		if allowed != nil && !allowed[v.owner] {
			continue
		}
		s := scored{v.owner, query.cosine(v.vector)}
		if len(best) == limit && (limit == 0 || s.cosine <= best[limit-1].cosine) {
			continue
		}
		at, _ := slices.BinarySearchFunc(best, s, func(a, b scored) int { return cmp.Compare(b.cosine, a.cosine) })
		best = slices.Insert(best, at, s)
		best = best[:min(limit, len(best))]
	}
	owners := []int64{}
	for _, s := range best {
		if !slices.Contains(owners, s.owner) {
			owners = append(owners, s.owner)
		}
	}
	return owners
}
