package feed

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"time"

	"github.com/cenkalti/backoff/v4"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/lease"
)

const (
	changesPerDelivery = 100
	// pollInterval is how often a follower that has caught up looks for changes, which any process may have made.
	pollInterval = time.Second
	longestPause = 5 * time.Minute
)

// A Follower is given each change to a collection, in order and at least once, across restarts.
type Follower struct {
	// Name tells the follower's cursor from those of the collection's other followers.
	Name string
	// FromNow starts a follower that has no cursor at [End]. Otherwise it begins at [Start].
	FromNow bool

	// Deliver takes some changes. The cursor moves past them once it returns nil, so after an
	// error or a crash it gets them again.
	Deliver func(ctx context.Context, changes []model.Change) error
	// Reconcile is called in place of changes that the feed cannot tell, as [ErrGap] describes. The removals
	// among them are lost, so it must withdraw whatever it has passed on and the collection no longer has.
	// Delivery then begins again at [Start]. If Reconcile is nil, the follower fails with ErrGap.
	Reconcile func(ctx context.Context) error
}

// Run follows a collection until ctx ends, in one of the store's processes at a time. It logs a
// failure, and tries again after a growing pause.
func (f Follower) Run(ctx context.Context, member *lease.Member, c store.Collection, log *slog.Logger) error {
	name := "follower/" + url.PathEscape(f.Name) + "@" + url.PathEscape(c.Name())
	return member.Run(ctx, name, func(ctx context.Context, l *lease.Lease) {
		pauses := backoff.NewExponentialBackOff(
			backoff.WithInitialInterval(pollInterval), backoff.WithMaxInterval(longestPause), backoff.WithMaxElapsedTime(0))
		for {
			err := f.CatchUp(ctx, l.Fence(c))
			pause := pollInterval
			switch {
			case ctx.Err() != nil:
				return
			case err != nil:
				pause = pauses.NextBackOff()
				log.Warn("cannot follow the changes", "follower", f.Name, "collection", c.Name(), "error", err, "retry_in", pause)
			default:
				pauses.Reset()
			}
			select {
			case <-ctx.Done():
				return
			case <-time.After(pause):
			}
		}
	})
}

// CatchUp delivers changes until there are no more. The caller makes sure that nobody else does
// so under the same name, as [Follower.Run] does by a lease and a fenced collection.
func (f Follower) CatchUp(ctx context.Context, c store.Collection) error {
	cursor, err := f.resume(ctx, c)
	if err != nil {
		return err
	}
	for {
		page, err := Read(ctx, c, cursor, changesPerDelivery)
		switch {
		case errors.Is(err, ErrGap) && f.Reconcile != nil:
			page.Next, err = f.startAgain(ctx, c)
		case err == nil && len(page.Changes) > 0:
			err = f.Deliver(ctx, page.Changes)
		}
		if err != nil {
			return err
		}
		if page.Next == cursor {
			return nil
		}
		cursor = page.Next
		if err := f.save(ctx, c, cursor); err != nil {
			return err
		}
	}
}

// Remove deletes the follower's cursor, so that the feed no longer keeps changes for it.
func (f Follower) Remove(ctx context.Context, c store.Collection) error {
	return store.Put(ctx, c, model.Record{Kind: model.FollowerRecord, Key: f.key()})
}

func (f Follower) key() string { return model.Digest(f.Name) }

// resume returns the stored cursor. It stores a new follower's first one at once, which keeps its changes from being pruned.
func (f Follower) resume(ctx context.Context, c store.Collection) (Cursor, error) {
	state, err := store.Get[store.FollowerState](ctx, c, model.FollowerRecord, f.key())
	if err != nil {
		return "", fmt.Errorf("read the follower's cursor: %w", err)
	}
	if state.Cursor != "" {
		return Cursor(state.Cursor), nil
	}
	first := Start
	if f.FromNow {
		first = End
	}
	cursor, err := first(ctx, c)
	if err != nil {
		return "", err
	}
	if err := f.save(ctx, c, cursor); err != nil {
		return "", err
	}
	return cursor, nil
}

// startAgain takes the new cursor before it reconciles, so that a removal during the reconciliation is delivered.
func (f Follower) startAgain(ctx context.Context, c store.Collection) (Cursor, error) {
	cursor, err := Start(ctx, c)
	if err != nil {
		return "", err
	}
	if err := f.Reconcile(ctx); err != nil {
		return "", err
	}
	return cursor, nil
}

func (f Follower) save(ctx context.Context, c store.Collection, cursor Cursor) error {
	at, err := cursor.decode()
	if err != nil {
		return err
	}
	state := store.FollowerState{Cursor: string(cursor), Seq: at.Seq}
	if err := store.Put(ctx, c, model.JSONRecord(model.FollowerRecord, f.key(), state)); err != nil {
		return fmt.Errorf("save the follower's cursor: %w", err)
	}
	return nil
}
