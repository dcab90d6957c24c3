package daemon

import (
	"context"
	"errors"
	"time"

	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/audit"
	"github.com/skein/skein/internal/store/lease"
)

const pruningInterval = 6 * time.Hour

// runPruning prunes each collection's change feed and log of reads, at once and then every pruningInterval.
// It also indexes an audit log that was written in format 1. One daemon does it at a time.
func (d *Daemon) runPruning(ctx context.Context, member *lease.Member) {
	for {
		err := member.Once(ctx, "pruning", func(*lease.Lease) error { return eachCollection(ctx, d.handle(), d.pruneCollection) })
		if err != nil && ctx.Err() == nil {
			d.Log.Warn("cannot prune the change feed and the log of reads", "error", err, "retry_in", pruningInterval)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pruningInterval):
		}
	}
}

func (d *Daemon) pruneCollection(ctx context.Context, c store.Collection) error {
	feedErr := store.PruneFeed(ctx, c)
	readsErr := audit.PruneReads(ctx, d.handle().System(), c.Name())
	indexErr := audit.UpdateIndex(ctx, c)
	return errors.Join(feedErr, readsErr, indexErr)
}
