package connectors

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// The interfaces in this file are optional. A connector that keeps connections
// open between calls also implements [io.Closer].

// A Divided connector has parts, such as folders or inboxes, that Skein
// schedules, retries and reports on one by one, so that no part holds up another.
// Its Sync is usually just [SyncParts].
type Divided interface {
	Connector
	// Parts lists the parts that the source has now, the most urgent first. It may
	// emit, for instance an empty [Listing] for a part that has gone.
	Parts(ctx context.Context, cursor CursorFunc, emit EmitFunc) ([]Stream, error)
	// SyncPart is Sync for one part, except that it does a few seconds' work, news
	// before backfill, and then returns so that others get a turn. It commits what
	// it has before it returns an error. Up to four calls run at once, never two
	// for one part.
	SyncPart(ctx context.Context, part Stream, cursor CursorFunc, emit EmitFunc) (Turn, error)
}

// A Turn says how a call of SyncPart ended. The zero Turn means caught up.
type Turn struct {
	// More asks for another turn.
	More bool
	// Paused tells the user why some work was left for a later run, such as a
	// download budget that is spent.
	Paused string
}

// SyncParts syncs each part of d in turn. A part that fails does not keep the
// others from being synced, but a commit that fails ends it all.
func SyncParts(ctx context.Context, d Divided, cursor CursorFunc, emit EmitFunc) error {
	var commitErr error
	commit := func(ctx context.Context, batch Batch) error {
		commitErr = emit(ctx, batch)
		return commitErr
	}
	parts, err := d.Parts(ctx, cursor, commit)
	if err != nil {
		return err
	}
	var errs []error
	for parts = slices.Clone(parts); len(parts) > 0; parts = parts[1:] {
		turn, err := d.SyncPart(ctx, parts[0], cursor, commit)
		switch {
		case commitErr != nil || ctx.Err() != nil:
			return errors.Join(commitErr, ctx.Err())
		case err != nil:
			errs = append(errs, fmt.Errorf("%s: %w", parts[0].Name, err))
		case turn.More:
			parts = append(parts, parts[0])
		}
	}
	return errors.Join(errs...)
}

// A Waiter learns of news without being asked.
type Waiter interface {
	// Wait calls news with each part that may have changed, or with the zero Stream
	// for all of them, which it also does as soon as it is listening. It runs beside
	// syncs until ctx ends or the connection is lost, and is then called again. It
	// returns [errors.ErrUnsupported] if there is nothing to wait on. news does not
	// block.
	Wait(ctx context.Context, news func(part Stream)) error
}

// A Receiver reads the webhook events that its source sends.
type Receiver interface {
	// Receive decodes a body whose signature has been verified, without any I/O. An
	// event of no interest gives the zero Event; an error means that the body is
	// malformed. It is safe for concurrent use.
	Receive(contentType string, body []byte) (Event, error)
}

// An Event is what one webhook delivery brings.
type Event struct {
	// Batch has no cursor: its Stream names a collection at most.
	Batch Batch
	// Fetch names the items that the event did not carry in full. Skein remembers
	// them until a [Fetcher] has got them.
	Fetch []Item
	// Answer is sent back as plain text, for a sender that tests its endpoint with a challenge.
	Answer string
}

// An Item is a message that is still to be fetched.
type Item struct {
	// Collection is where the item belongs. Empty means the source's own.
	Collection        string
	Place, ProviderID string
	// Hint is whatever else Fetch needs. It is kept in the store until then.
	Hint string
}

// A Fetcher gets single items.
type Fetcher interface {
	// Fetch returns a batch, without a cursor, that completes the item. It is called
	// again after an error; after a permanent one the item becomes a reject. It is
	// safe for concurrent use.
	Fetch(ctx context.Context, item Item) (Batch, error)
}
