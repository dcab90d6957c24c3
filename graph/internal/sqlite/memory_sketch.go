package sqlite

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/binary"
	"math/bits"
	"sync"

	"github.com/skein/skein/internal/base/int8vec"
)

// A sketch holds the sign of each of a vector's values, 64 to a word. The more signs two
// vectors share, the nearer they tend to be. At an eighth of a stored vector's size, sketches
// are quick to load and to compare, so a search uses them to choose which vectors to read.
type sketch []uint64

func sketchOf(v int8vec.Vector) sketch {
	s := make(sketch, (len(v.Bytes)+63)/64)
	for i, x := range v.Bytes {
		if int8(x) > 0 {
			s[i/64] |= 1 << (i % 64)
		}
	}
	return s
}

// distance counts the signs in which s differs from the start of other.
func (s sketch) distance(other []uint64) int {
	differing := 0
	other = other[:len(s)]
	for i, word := range s {
		differing += bits.OnesCount64(word ^ other[i])
	}
	return differing
}

// A sketchBlock is a row of memory_sketch: the sketches of one block of memories.
type sketchBlock struct {
	present uint64
	signs   []uint64
}

func decodeSketchBlock(present int64, encoded []byte) sketchBlock {
	b := sketchBlock{present: uint64(present), signs: make([]uint64, len(encoded)/8)}
	for i := range b.signs {
		b.signs[i] = binary.LittleEndian.Uint64(encoded[8*i:])
	}
	return b
}

// of returns the place of a memory's sketch.
func (b *sketchBlock) of(memory int64) sketch {
	words := len(b.signs) / blockSize
	start := int(memory%blockSize) * words
	return b.signs[start : start+words]
}

func (b *sketchBlock) set(memory int64, s sketch) {
	if b.present == 0 {
		b.signs = make([]uint64, blockSize*len(s))
	}
	b.present |= bitOf(memory)
	copy(b.of(memory), s)
}

func (b *sketchBlock) clear(memory int64) {
	b.present &^= bitOf(memory)
	clear(b.of(memory))
}

// sketchBlock returns the block with a memory's sketch, for [writer.flushSketches] to write back.
func (w *writer) sketchBlock(memory int64) *sketchBlock {
	block := blockOf(memory)
	if w.sketches[block] == nil {
		var (
			present int64
			signs   []byte
		)
		w.scan([]any{&present, &signs}, "SELECT present, signs FROM memory_sketch WHERE block = ?", block)
		w.sketches[block] = new(decodeSketchBlock(present, signs))
	}
	return w.sketches[block]
}

func (w *writer) flushSketches() {
	for block, b := range w.sketches {
		signs := make([]byte, 0, 8*len(b.signs))
		for _, word := range b.signs {
			signs = binary.LittleEndian.AppendUint64(signs, word)
		}
		w.exec("INSERT OR REPLACE INTO memory_sketch VALUES (?, ?, ?, ?, coalesce(?, x''))",
			block, w.n, w.Revision, int64(b.present), signs)
	}
}

// A sketchCache holds a collection's sketches in memory.
type sketchCache struct {
	mu       sync.RWMutex
	revision int64
	// blocks starts with the block of the collection's first number.
	blocks []sketchBlock
	bytes  byteCount
}

// loadSketches returns the collection's sketches, up to date.
func (c *collection) loadSketches(ctx context.Context, h header) (*sketchCache, error) {
	defer c.backend.caches.trim()
	sketches := &c.cache().sketches
	if h.Memories < manySketches || sketches.bytes.Load() > 0 {
		return sketches, sketches.load(ctx, c.db, h)
	}
	// The first load reads many pages once. Filling a connection's page cache with them would take as long again.
	db, err := connect(c.backend.path, "PRAGMA query_only = 1", "cache_size(-256)")
	if err != nil {
		return nil, err
	}
	defer db.Close()
	return sketches, sketches.load(ctx, db, h)
}

// manySketches is the count from which a connection of its own repays the first load.
const manySketches = 8000

// load fetches the blocks that have changed since the last call.
func (c *sketchCache) load(ctx context.Context, db querier, h header) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.revision >= h.Revision {
		return nil
	}
	const changed = "SELECT block, present, signs FROM memory_sketch WHERE collection = ? AND revision > ?"
	err := each(ctx, db, changed, []any{h.n, c.revision}, func(rows *sql.Rows) error {
		var (
			block, present int64
			signs          sql.RawBytes
		)
		if err := rows.Scan(&block, &present, &signs); err != nil {
			return err
		}
		i := int(block - blockOf(firstMemory(h.n)))
		for len(c.blocks) <= i {
			c.blocks = append(c.blocks, sketchBlock{})
		}
		c.bytes.Add(int64(len(signs) - 8*len(c.blocks[i].signs)))
		c.blocks[i] = decodeSketchBlock(present, signs)
		return nil
	})
	if err == nil {
		c.revision = h.Revision
	}
	return err
}

// best returns up to limit of some memories, with the greatest sums of weight and estimated cosine.
// One that has no sketch needs a weight.
func (c *sketchCache) best(h header, query int8vec.Vector, weights weightSums, among bitmap, limit int) []int64 {
	c.mu.RLock()
	defer c.mu.RUnlock()
	signs := sketchOf(query)
	cosines := estimatedCosines(len(query.Bytes))
	best := topK{k: limit}
	for index, s := range among {
		sums := cmp.Or(weights[index], &noWeights)
		for i, word := range s {
			first := index*segmentSize + int64(i)*blockSize
			b := c.block(h, first, len(signs))
			if weights == nil {
				word &= b.present
			}
			for ; word != 0; word &= word - 1 {
				at := bits.TrailingZeros64(word)
				score := sums[i*blockSize+at]
				if b.present&(1<<at) != 0 {
					score += cosines[signs.distance(b.signs[at*len(signs):])]
				}
				if best.admits(score) {
					best.offer(first+int64(at), score)
				}
			}
		}
	}
	return best.owners()
}

var noWeights [segmentSize]float32

// block returns the block that a memory is in. It is empty unless its sketches have so many words,
// since another process may just have changed the model.
func (c *sketchCache) block(h header, memory int64, words int) sketchBlock {
	i := int(blockOf(memory) - blockOf(firstMemory(h.n)))
	if i >= len(c.blocks) || len(c.blocks[i].signs) != blockSize*words {
		return sketchBlock{}
	}
	return c.blocks[i]
}

// estimatedCosines returns the likely cosine of two vectors, by the distance of their sketches.
func estimatedCosines(dimensions int) []float32 {
	cosines := make([]float32, dimensions+64) // A sketch's last word may have more bits than dimensions are left.
	for distance := range cosines {
		cosines[distance] = float32(int8vec.CosineOfSigns(distance, dimensions))
	}
	return cosines
}
