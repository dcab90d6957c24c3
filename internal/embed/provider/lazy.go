package provider

import (
	"context"

	"github.com/skein/skein/internal/embed/embedder"
)

// Lazy returns a function that opens a model when it is first called, and again
// only after an error. It is safe for concurrent use.
func Lazy(open func(context.Context) (embedder.Embedder, error)) func(context.Context) (embedder.Embedder, error) {
	opened := make(chan embedder.Embedder, 1) // Whoever has taken the value holds the lock.
	opened <- nil
	return func(ctx context.Context) (e embedder.Embedder, err error) {
		select {
		case e = <-opened:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		if e == nil {
			if e, err = open(ctx); err != nil {
				e = nil
			}
		}
		opened <- e
		return e, err
	}
}
