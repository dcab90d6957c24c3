// Package wakeup lets goroutines tell a loop which keys need its attention, without ever blocking them.
package wakeup

import (
	"maps"
	"slices"
	"sync"
)

// A Set collects keys until the loop takes them. The zero Set is empty and ready to use.
type Set[K comparable] struct {
	mu    sync.Mutex
	keys  map[K]bool
	added chan struct{}
}

// Added returns a channel that receives after an Add.
func (s *Set[K]) Added() <-chan struct{} { return s.signal() }

// signal returns the channel, and initialises the set on first use.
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
