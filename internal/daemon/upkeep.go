package daemon

import (
	"context"
	"errors"
	"time"

	"github.com/skein/skein/internal/forget"
	"github.com/skein/skein/internal/lease"
	"github.com/skein/skein/internal/memory"
	"github.com/skein/skein/internal/store"
)

// A forgetting reads its whole collection and may rewrite the store, so retention runs seldom.
const upkeepInterval = 6 * time.Hour

var retention = memory.Agent{Writer: "retention", Admin: true}

// keepUp finishes what a crash has left, and forgets what has expired: at once, when
// another process has died, and now and again. Daemons take turns at it.
func (d *Daemon) keepUp(ctx context.Context, member *lease.Member) {
	h := (*store.Handle)(d.Store)
	for wait := time.Duration(0); ; {
		select {
		case <-ctx.Done():
			return
		case <-member.Departed().Added():
			member.Departed().Take()
		case <-time.After(wait):
		}
		var err error
		_ = member.Hold(ctx, "upkeep", func(ctx context.Context, _ *lease.Lease) { err = d.keepUpWithAll(ctx, h) }) // A daemon's only error is ctx's.
		if wait = upkeepInterval; err != nil && ctx.Err() == nil {
			d.Log.Warn("cannot finish forgetting; trying again soon", "error", err)
			wait = 10 * time.Minute
		}
	}
}

func (d *Daemon) keepUpWithAll(ctx context.Context, h *store.Handle) error {
	names, err := h.Collections(ctx)
	for _, name := range names {
		err = errors.Join(err, d.keepUpWith(ctx, h, name))
	}
	return err
}

func (d *Daemon) keepUpWith(ctx context.Context, h *store.Handle, name string) error {
	c, err := h.Collection(name)
	if err != nil {
		return err
	}
	reports, err := forget.Finish(ctx, h, c)
	if err != nil {
		return err
	}
	expired, err := forget.Expired(ctx, h, c, retention)
	for _, r := range append(reports, expired...) {
		d.Log.Info(r.Action, "collection", name, "run", r.ID, "messages", r.Predicted.Messages)
	}
	return err
}
