package connectors

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// The interfaces in this file are optional, as are those in events.go, probe.go and retriever.go.
// A connector that keeps connections open between calls also implements [io.Closer].

// A Divided connector has parts, such as folders or inboxes, that Skein
// schedules, retries and reports on one by one, so that no part holds up another.
// Its Sync is usually just [SyncParts].
type Divided interface {
	Connector
	// Parts lists the parts that the source has now, the most urgent first. It may
	// emit, for instance an empty [Listing] for a part that has gone.
	Parts(ctx context.Context, cursor CursorFunc, emit EmitFunc) ([]Stream, error)
	// SyncPart is Sync for one part, except that it returns after a few seconds' work,
	// so that other parts need not wait. It reads new messages before old ones, and
	// commits what it has before it returns an error. Up to four calls run at once,
	// never two for one part.
	SyncPart(ctx context.Context, part Stream, cursor CursorFunc, emit EmitFunc) (Turn, error)
}

// A Turn says how a call of SyncPart ended. The zero Turn means caught up.
type Turn struct {
	// More asks for another call, since work is left.
	More bool
	// Paused tells the user why some work was left for a later run, such as a
	// download budget that is spent.
	Paused string
}

// SyncParts syncs the parts of d one after another. A part that fails does not keep the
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
	queue := slices.Clone(parts)
	for len(queue) > 0 {
		part := queue[0]
		queue = queue[1:]
		turn, err := d.SyncPart(ctx, part, cursor, commit)
		switch {
		case commitErr != nil || ctx.Err() != nil:
			return errors.Join(commitErr, ctx.Err())
		case err != nil:
			errs = append(errs, fmt.Errorf("%s: %w", part.Name, err))
		case turn.More:
			queue = append(queue, part)
		}
	}
	return errors.Join(errs...)
}

// A Waiter keeps a connection open on which its source announces changes, as with IMAP's IDLE.
type Waiter interface {
	// Wait calls changed with each part that may have changed, or with the zero Stream
	// for all of them, which it also does as soon as it is listening. It runs beside
	// syncs until ctx ends or the connection is lost, and is then called again. It
	// returns [errors.ErrUnsupported] if there is nothing to wait on. changed does not
	// block.
	Wait(ctx context.Context, changed func(part Stream)) error
}
