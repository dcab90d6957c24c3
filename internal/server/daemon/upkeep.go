package daemon

import (
	"context"
	"time"

	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/govern/forget"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/lease"
)

// A forgetting reads its whole collection and may rewrite the store, so retention runs seldom.
const upkeepInterval, upkeepRetry = 6 * time.Hour, 10 * time.Minute

var retention = memory.Agent{Writer: "retention", Admin: true}

// keepUp finishes what a crash has left, and forgets what has expired: at once, when
// another process has died, and now and again. Daemons take turns at it.
func (d *Daemon) keepUp(ctx context.Context, member *lease.Member) {
	for wait := time.Duration(0); ; {
		select {
		case <-ctx.Done():
			return
		case <-member.Departed().Added():
			member.Departed().Take()
		case <-time.After(wait):
		}
		err := member.Once(ctx, "upkeep", func(*lease.Lease) error { return eachCollection(ctx, d.handle(), d.keepUpWith) })
		wait = upkeepInterval
		if err != nil && ctx.Err() == nil {
			d.Log.Warn("cannot finish forgetting; trying again soon", "error", err)
			wait = upkeepRetry
		}
	}
}

func (d *Daemon) keepUpWith(ctx context.Context, c store.Collection) error {
	reports, err := forget.Resume(ctx, d.handle(), c)
	if err != nil {
		return err
	}
	expired, err := forget.Expired(ctx, d.handle(), c, retention)
	for _, r := range append(reports, expired...) {
		d.Log.Info(r.Action, "collection", c.Name(), "run", r.ID, "messages", r.Predicted.Messages)
	}
	return err
}
