package provider

import (
	"context"

	"golang.org/x/sync/semaphore"

	"github.com/skein/skein/internal/embed/embedder"
)

// Lazy returns a function that opens a model when it is first called, and again
// only after an error. It is safe for concurrent use.
func Lazy(open func(context.Context) (embedder.Embedder, error)) func(context.Context) (embedder.Embedder, error) {
	lock := semaphore.NewWeighted(1) // Unlike a mutex, it stops waiting when the context ends.
	var opened embedder.Embedder
	return func(ctx context.Context) (embedder.Embedder, error) {
		if err := lock.Acquire(ctx, 1); err != nil {
			return nil, err
		}
		defer lock.Release(1)
		if opened != nil {
			return opened, nil
		}
		e, err := open(ctx)
		if err != nil {
			return nil, err
		}
		opened = e
		return e, nil
	}
}
