package service

import (
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// cacheSize is far above the number of keys in use at once. A daemon that makes a key for
// each correspondent sees more than this over time, so the caches must drop some.
const cacheSize = 4096

// A cache keeps the [cacheSize] values that were used last. The zero cache is empty.
type cache[K comparable, V any] struct {
	mu     sync.Mutex
	values *simplelru.LRU[K, V]
}

func (c *cache[K, V]) get(key K, create func() V) V {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.values == nil {
		c.values, _ = simplelru.NewLRU[K, V](cacheSize, nil) // It fails only for a size of 0.
	}
	value, ok := c.values.Get(key)
	if !ok {
		value = create()
		c.values.Add(key, value)
	}
	return value
}
