package extract

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v4"

	"github.com/skein/skein/internal/base/httpclient"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/lease"
)

const (
	// threadsPerTurn ends a daemon's run, so that the collections take turns and a rollback can be small.
	threadsPerTurn = 25
	shortestPause  = time.Second
	longestPause   = 15 * time.Minute
	// idleFactor is how many times its own duration passes after a round that found nothing to do.
	idleFactor = 20
)

// Serve extracts from the covered collections until ctx ends, in one of the store's processes at a time.
func (e *Extractor) Serve(ctx context.Context, member *lease.Member, h *store.Handle, log *slog.Logger) error {
	return member.Run(ctx, e.settings.Lease(), func(ctx context.Context, l *lease.Lease) {
		pauses := backoff.NewExponentialBackOff(
			backoff.WithInitialInterval(shortestPause), backoff.WithMaxInterval(longestPause), backoff.WithMaxElapsedTime(0))
		for {
			pause, err := e.round(ctx, l, h, log)
			if ctx.Err() != nil {
				return
			}
			if err == nil {
				pauses.Reset()
			} else {
				pause = max(pauses.NextBackOff(), askedPause(err))
				log.Warn("extraction is paused", "error", err, "retry_in", pause)
			}
			select {
			case <-ctx.Done():
				return
			case <-time.After(pause):
			}
		}
	})
}

func askedPause(err error) time.Duration {
	if status, ok := errors.AsType[*httpclient.StatusError](err); ok {
		return min(status.RetryAfter, 24*time.Hour)
	}
	return 0
}

// round gives each collection a turn, and returns how long to wait before the next round.
func (e *Extractor) round(ctx context.Context, l *lease.Lease, h *store.Handle, log *slog.Logger) (time.Duration, error) {
	began := time.Now()
	names, err := h.Collections(ctx)
	if err != nil {
		return 0, err
	}
	names = slices.DeleteFunc(names, func(name string) bool { return !e.settings.Covers(name) })
	// In a fixed order, the first collections would use up each day's tokens.
	rand.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
	wasBusy := false
	for _, name := range names {
		c, err := h.Collection(name)
		if err != nil {
			return 0, err
		}
		report, err := e.Run(ctx, l.Fence(c), Options{Limit: threadsPerTurn})
		if report.Threads > 0 {
			wasBusy = true
			log.Info("extracted", "collection", name, "run", report.Run, "threads", report.Threads, "tokens", report.Tokens.Total(),
				"kept", report.Kept, "dropped", report.Dropped, "set_aside", report.Failed)
		}
		if err != nil {
			return 0, fmt.Errorf("%s: %w", name, err)
		}
		if report.Stopped == AtBudget {
			tomorrow := e.now().UTC().Truncate(24 * time.Hour).Add(24 * time.Hour)
			log.Info("extraction has spent the day's tokens", "resumes", tomorrow)
			return min(tomorrow.Sub(e.now()), time.Hour), nil // A timer stands still while a laptop sleeps.
		}
	}
	if wasBusy {
		return 0, nil
	}
	return min(max(shortestPause, idleFactor*time.Since(began)), time.Minute), nil
}
