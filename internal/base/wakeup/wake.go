// Package wakeup tells a loop what needs its attention, without making anyone wait.
package wakeup

import (
	"maps"
	"slices"
	"sync"
)

// A Set collects keys, each once however often it is added. The zero Set is empty.
type Set[K comparable] struct {
	mu    sync.Mutex
	keys  map[K]bool
	added chan struct{}
}

// Added returns a channel that receives after an Add.
func (s *Set[K]) Added() <-chan struct{} { return s.signal() }

func (s *Set[K]) signal() chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.added == nil {
		s.added = make(chan struct{}, 1)
		s.keys = map[K]bool{}
	}
	return s.added
}

// Add adds a key and wakes the loop.
func (s *Set[K]) Add(key K) {
	added := s.signal()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.keys[key] = true
	select {
	case added <- struct{}{}:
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
