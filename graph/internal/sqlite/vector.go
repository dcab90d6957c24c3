package sqlite

import (
	"context"
	"database/sql"
	"sync"
	"unsafe"

	"github.com/skein/skein/internal/base/int8vec"
	"github.com/skein/skein/internal/store"
)

// emptyVector is what a chunk's vector column holds for an empty vector. No row has that number.
const emptyVector = "0"

type storedVector struct {
	int8vec.Vector
	n, owner int64
}

// A vectorCache holds a collection's vectors in memory, where comparing a query
// with all of them is quicker than an index would be at a mailbox's size.
type vectorCache struct {
	mu              sync.Mutex
	revision, epoch int64
	vectors         []storedVector
	// slab holds the latest vectors' bytes end to end, since a scan waits mostly for memory.
	slab  []byte
	bytes byteCount
}

// slabVectors is the most vectors in one slab.
const slabVectors = 4096

func (c *vectorCache) add(v storedVector) {
	if size := len(v.Bytes); cap(c.slab)-len(c.slab) < size {
		c.slab = make([]byte, 0, size*min(len(c.vectors)+1, slabVectors))
	}
	start := len(c.slab)
	c.slab = append(c.slab, v.Bytes...)
	v.Bytes = c.slab[start:]
	c.vectors = append(c.vectors, v)
	c.bytes.Add(int64(len(v.Bytes)) + int64(unsafe.Sizeof(v)))
}

// load fetches the vectors written since the last call and returns all of them,
// by rising number. The result is never changed.
func (c *vectorCache) load(ctx context.Context, db querier, h header) ([]storedVector, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.revision >= h.Revision {
		return c.vectors, nil
	}
	if c.epoch < h.vectorEpoch {
		c.epoch = h.vectorEpoch
		c.vectors = nil
		c.bytes.Store(0)
	}
	var last int64
	if len(c.vectors) > 0 {
		last = c.vectors[len(c.vectors)-1].n
	}
	err := each(ctx, db, "SELECT n, owner, scale, bytes FROM vector WHERE collection = ? AND n > ? ORDER BY n",
		[]any{h.n, last}, func(rows *sql.Rows) error {
			var (
				v     storedVector
				scale float64 // database/sql would take a float32 through text.
			)
			if err := rows.Scan(&v.n, &v.owner, &scale, (*sql.RawBytes)(&v.Bytes)); err != nil {
				return err
			}
			v.Scale = float32(scale)
			c.add(v)
			return nil
		})
	if err == nil {
		c.revision = h.Revision
	}
	return c.vectors, err
}

// loadVectors returns the vectors of all of the collection's messages and files.
func (c *collection) loadVectors(ctx context.Context, h header) ([]storedVector, error) {
	defer c.backend.caches.trim()
	return c.cache().vectors.load(ctx, c.db, h)
}

// matchVector returns the owners of the nearest vectors, nearest first.
func (c *collection) matchVector(ctx context.Context, h header, q store.MatchQuery, within subset) ([]int64, error) {
	vectors, err := c.loadVectors(ctx, h)
	if err != nil {
		return nil, err
	}
	query := int8vec.Quantize(q.Vector)
	best := topK{k: q.Limit}
	for i := range vectors {
		if v := &vectors[i]; within.has(v.owner) {
			best.offer(v.owner, query.Cosine(v.Vector))
		}
	}
	return best.owners(), nil
}
