package daemon

import (
	"context"
	"slices"
	"sync"
	"time"
)

const (
	// commitTimeout answers a sender before it gives up, which Svix does after 15 s.
	commitTimeout = 10 * time.Second
	maxLinger     = 10 * time.Millisecond
	// maxGroup bounds a group by its items' sizes.
	maxGroup = 1000
)

// A grouper lets the writes that wait for one key share a transaction. A lone
// write is not delayed; under load, groups grow until the store keeps up.
type grouper[T any] struct {
	flush func(ctx context.Context, key string, items []T) error
	size  func(T) int

	mu sync.Mutex
	// waiting has an entry, possibly empty, for as long as the key's goroutine runs.
	waiting map[string][]waiter[T]
}

type waiter[T any] struct {
	item T
	done chan<- error
	// gone reports whether the caller has stopped waiting.
	gone func() bool
}

// write returns nil once item is flushed. After a timeout, the item may still be flushed.
func (g *grouper[T]) write(ctx context.Context, key string, item T) error {
	ctx, cancel := context.WithTimeout(ctx, commitTimeout)
	defer cancel()
	done := make(chan error, 1)

	g.mu.Lock()
	if g.waiting == nil {
		g.waiting = map[string][]waiter[T]{}
	}
	queue, running := g.waiting[key]
	g.waiting[key] = append(queue, waiter[T]{item, done, func() bool { return ctx.Err() != nil }})
	g.mu.Unlock()
	if !running {
		go g.drain(key)
	}

	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// drain flushes the groups of a key until none is waiting.
func (g *grouper[T]) drain(key string) {
	for group := g.next(key); len(group) > 0; group = g.next(key) {
		items := make([]T, len(group))
		for i, w := range group {
			items[i] = w.item
		}
		// The write is shared, so no single caller's context may end it.
		ctx, cancel := context.WithTimeout(context.Background(), commitTimeout)
		began := time.Now()
		err := g.flush(ctx, key, items)
		cancel()
		for _, w := range group {
			w.done <- err
		}
		// The senders that were just answered are about to send again. Without a short wait
		// for them, the senders would settle into two alternating groups of half the size.
		if len(group) > 1 {
			time.Sleep(min(time.Since(began)/8, maxLinger))
		}
	}
}

// next takes a group from the front of the key's queue.
func (g *grouper[T]) next(key string) []waiter[T] {
	g.mu.Lock()
	defer g.mu.Unlock()
	queue := slices.DeleteFunc(g.waiting[key], func(w waiter[T]) bool { return w.gone() })
	n := 0
	for size := 0; n < len(queue) && size < maxGroup; n++ {
		size += g.size(queue[n].item)
	}
	g.waiting[key] = slices.Clone(queue[n:])
	if n == 0 {
		delete(g.waiting, key)
	}
	return queue[:n]
}
