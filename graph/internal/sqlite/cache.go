package sqlite

import (
	"sync"
	"sync/atomic"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// A process caches for so many collections, and so many bytes of their vectors and sketches.
const (
	maxCachedCollections = 256
	maxCachedBytes       = 1 << 30
)

// A cache holds what searches of one collection keep in memory.
type cache struct {
	vectors  vectorCache
	sketches sketchCache
	subsets  subsetCache
}

func (c *cache) bytes() int64 { return c.vectors.bytes.Load() + c.sketches.bytes.Load() }

// A byteCount is read without the lock of the cache that it measures, which a slow load may hold.
type byteCount = atomic.Int64

// A cachePool holds the caches of the collections that were searched last. A search that
// is using an evicted cache finishes with it.
type cachePool struct {
	mu       sync.Mutex
	byName   *simplelru.LRU[string, *cache]
	maxBytes int64
}

func newCachePool(maxCollections int, maxBytes int64) *cachePool {
	byName, _ := simplelru.NewLRU[string, *cache](maxCollections, nil) // It fails only for a size of 0.
	return &cachePool{byName: byName, maxBytes: maxBytes}
}

// of returns a collection's cache, which is empty if it was evicted.
func (p *cachePool) of(name string) *cache {
	p.mu.Lock()
	defer p.mu.Unlock()
	c, found := p.byName.Get(name)
	if !found {
		c = &cache{}
		p.byName.Add(name, c)
	}
	return c
}

// trim evicts the least recently used caches until the rest fit. The latest one always stays.
func (p *cachePool) trim() {
	p.mu.Lock()
	defer p.mu.Unlock()
	var total int64
	for _, c := range p.byName.Values() {
		total += c.bytes()
	}
	for total > p.maxBytes && p.byName.Len() > 1 {
		_, evicted, _ := p.byName.RemoveOldest()
		total -= evicted.bytes()
	}
}
