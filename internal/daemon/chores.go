package daemon

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/skein/skein/internal/lease"
	"github.com/skein/skein/internal/runner"
	"github.com/skein/skein/internal/store"
)

// takeTurn runs a chore once, under a lease that only spares other daemons the same work. The
// chore goes on if the lease lapses: on SQLite, one long transaction of its own keeps the
// renewal waiting, and would be cut short at every try.
func takeTurn(ctx context.Context, member *lease.Member, name string, chore func(*lease.Lease) error) error {
	ctx, done := context.WithCancel(ctx)
	defer done()
	err := context.Canceled
	_ = member.Hold(ctx, name, func(_ context.Context, l *lease.Lease) { // A daemon's only error is ctx's.
		if ctx.Err() == nil {
			err = chore(l)
			done()
		}
	})
	return err
}

// eachCollection visits all collections, whichever of them fail, and returns the first error.
func eachCollection(ctx context.Context, h *store.Handle, visit func(context.Context, store.Collection) error) error {
	names, first := h.Collections(ctx)
	for _, name := range names {
		c, err := h.Collection(name)
		if err == nil {
			err = visit(ctx, c)
		}
		if err != nil {
			first = cmp.Or(first, fmt.Errorf("%s: %w", name, err))
		}
	}
	return first
}

// persist calls try until it succeeds or ctx ends.
func persist(ctx context.Context, log *slog.Logger, complaint string, try func() error) {
	var retry runner.Retry
	for err := try(); err != nil && ctx.Err() == nil; err = try() {
		log.Warn(complaint, "error", err)
		select {
		case <-ctx.Done():
		case <-time.After(retry.After(err)):
		}
	}
}
