// Package wake tells a loop what needs its attention, without making anyone wait.
package wake

import (
	"maps"
	"slices"
	"sync"
)

// A Set collects keys, each once however often it is added.
type Set[K comparable] struct {
	// C receives after an Add.
	C chan struct{}

	mu   sync.Mutex
	keys map[K]bool
}

// NewSet returns an empty Set.
func NewSet[K comparable]() *Set[K] {
	return &Set[K]{C: make(chan struct{}, 1), keys: map[K]bool{}}
}

// Add adds a key and wakes the loop.
func (s *Set[K]) Add(key K) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.keys[key] = true
	select {
	case s.C <- struct{}{}:
	default:
	}
}

// Take empties the set and returns its keys.
func (s *Set[K]) Take() []K {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer clear(s.keys)
	return slices.Collect(maps.Keys(s.keys))
}
