package daemon

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/skein/skein/internal/sources/runner"
	"github.com/skein/skein/internal/store"
)

// eachCollection visits all collections, even if some fail, and returns the first error.
func eachCollection(ctx context.Context, h *store.Handle, visit func(context.Context, store.Collection) error) error {
	names, err := h.Collections(ctx)
	if err != nil {
		return err
	}
	var first error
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

// retryForever calls try until it succeeds or ctx ends. It logs the warning at each failure.
func retryForever(ctx context.Context, log *slog.Logger, warning string, try func() error) {
	var retry runner.Retry
	for {
		err := try()
		if err == nil || ctx.Err() != nil {
			return
		}
		log.Warn(warning, "error", err)
		select {
		case <-ctx.Done():
		case <-time.After(retry.After(err)):
		}
	}
}
