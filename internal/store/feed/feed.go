// Package feed reads a collection's change feed: what each commit did to its messages and
// memories, in the order of the commits. Package store writes the feed, in the same transactions.
//
// A reader keeps a [Cursor], and gets every change after it or [ErrGap], never fewer in silence.
// A [Follower] keeps its cursor in the store. docs/development.md says how to write one.
package feed

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/store"
)

// entriesPerRead is how many of the feed's records one query fetches.
const entriesPerRead = 32

// ErrGap says that the feed cannot tell all changes after a cursor.
var ErrGap = usererr.New(usererr.Conflict,
	"the changes after this cursor have been pruned, or the cursor is from another store or collection; start again without a cursor")

// A Change is one change with its place in the feed.
type Change struct {
	model.Change
	// Time is that of the commit. It is zero in the listing that [Start] describes.
	Time time.Time
	// Next is the cursor just after this change.
	Next Cursor
}

// ThreadsOf returns the threads that some changes touch, each once.
func ThreadsOf(changes []Change) (threads []model.ID) {
	for _, change := range changes {
		threads = append(threads, change.Thread, change.FormerThread)
	}
	return slices.DeleteFunc(model.Distinct(threads), func(id model.ID) bool { return id == model.None })
}

// A Page is some consecutive changes.
type Page struct {
	// Changes is empty only if there are none after the cursor.
	Changes []Change
	// Next is the cursor after the changes. It is never empty.
	Next Cursor
}

// Read returns up to limit changes after a cursor. The empty cursor stands for [Start].
func Read(ctx context.Context, c store.Collection, cursor Cursor, limit int) (Page, error) {
	if limit < 1 {
		return Page{}, usererr.New(usererr.Invalid, "the limit must be 1 or more")
	}
	if cursor == "" {
		start, err := Start(ctx, c)
		if err != nil {
			return Page{}, err
		}
		cursor = start
	}
	at, err := cursor.decode()
	if err != nil {
		return Page{}, err
	}
	for at.Listing != nil {
		var changes []Change
		changes, at, err = at.list(ctx, c, limit)
		if err != nil {
			return Page{}, fmt.Errorf("list the collection: %w", err)
		}
		if len(changes) > 0 {
			return Page{Changes: changes, Next: at.encode()}, nil
		}
	}

	page, err := readAfter(ctx, c, at.FeedPosition, limit)
	if !errors.Is(err, ErrGap) {
		return page, err
	}
	// A read without the lock may have seen half a commit, or a replica that lags.
	err = locked(ctx, c, func(ctx context.Context, r store.Reader) (err error) {
		page, err = readAfter(ctx, r, at.FeedPosition, limit)
		return err
	})
	return page, err
}

// ReadOrRestart is [Read], but starts again from the beginning where that has a gap. It suits a
// reader that can take a change twice, and whose data the store withdraws by itself, so that no removal is missed.
func ReadOrRestart(ctx context.Context, c store.Collection, cursor Cursor, limit int) (Page, error) {
	page, err := Read(ctx, c, cursor, limit)
	if errors.Is(err, ErrGap) {
		return Read(ctx, c, "", limit)
	}
	return page, err
}

// Start returns a cursor whose changes add up to the whole collection.
//
// If the feed goes back to when the collection was empty, they are all of its changes. If it has been
// pruned, or the collection is older than its feed, they begin with a listing: each message in the
// graph as added, oldest first, and each memory as written. The changes since this call follow.
func Start(ctx context.Context, c store.Collection) (Cursor, error) {
	_, err := readAfter(ctx, c, store.FeedPosition{}, 1)
	if err == nil {
		return place{}.encode(), nil
	}
	if !errors.Is(err, ErrGap) {
		return "", err
	}
	end, err := lockedEnd(ctx, c)
	if err != nil {
		return "", err
	}
	return place{FeedPosition: end, Listing: &listing{}}.encode(), nil
}

// End returns the cursor after the latest change.
func End(ctx context.Context, c store.Collection) (Cursor, error) {
	end, err := lockedEnd(ctx, c)
	if err != nil {
		return "", err
	}
	return place{FeedPosition: end}.encode(), nil
}

// lockedEnd reads the feed's end between two commits, so that later reads see all that came before it.
func lockedEnd(ctx context.Context, c store.Collection) (end store.FeedPosition, _ error) {
	err := locked(ctx, c, func(ctx context.Context, r store.Reader) (err error) {
		end, err = store.FeedEnd(ctx, r)
		return err
	})
	return end, err
}

// locked calls read while nobody writes to the collection.
func locked(ctx context.Context, c store.Collection, read func(context.Context, store.Reader) error) error {
	return c.Update(ctx, func(ctx context.Context, r store.Reader) (*model.Changeset, error) {
		return nil, read(ctx, r)
	})
}

// readAfter returns up to limit changes after a position. If there are none, that costs one small read.
func readAfter(ctx context.Context, r store.Reader, at store.FeedPosition, limit int) (Page, error) {
	end, err := store.FeedEnd(ctx, r)
	if err != nil {
		return Page{}, err
	}
	var changes []Change
	for at != end && len(changes) < limit {
		entries, err := store.FeedEntries(ctx, r, at.Seq, min(entriesPerRead, limit-len(changes)))
		if err != nil {
			return Page{}, err
		}
		if len(entries) == 0 {
			return Page{}, ErrGap
		}
		for _, e := range entries {
			if at == end || len(changes) == limit {
				break
			}
			if !continues(e, at) {
				return Page{}, ErrGap
			}
			rest := e.Changes[at.Seq-e.After.Seq:]
			for _, change := range rest[:min(len(rest), limit-len(changes))] {
				at = store.FeedPosition{Seq: at.Seq + 1, Tag: e.Tag}
				changes = append(changes, Change{Change: change, Time: e.Time, Next: place{FeedPosition: at}.encode()})
			}
		}
	}
	return Page{Changes: changes, Next: place{FeedPosition: at}.encode()}, nil
}

// continues reports whether an entry holds the change that follows a position.
func continues(e store.FeedEntry, at store.FeedPosition) bool {
	isWithin := at.Tag == e.Tag && e.After.Seq < at.Seq && at.Seq < e.End().Seq
	return at == e.After || isWithin
}
