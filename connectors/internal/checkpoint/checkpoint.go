// Package checkpoint loads a connector's cursors and commits its batches.
//
// It has the one rule for a cursor that cannot be read: the connector is told that there is
// none, and so reads the stream from its beginning. That loses nothing, since Skein ignores
// a message that it already has. The stream's next batch carries a reject that tells the user.
package checkpoint

import (
	"context"
	"encoding/json"

	"github.com/skein/skein/connectors"
)

// Unreadable is the cause of the reject for a cursor that could not be read.
const Unreadable = "the saved cursor could not be read, so reading began again from the start; " +
	"if another type of source had this source's name before, give this one a name of its own"

// A Tracker serves one call of Sync, Parts or SyncPart, on one goroutine at a time.
// After its first error it returns that error and calls Skein no more, as the contract demands.
type Tracker struct {
	cursor connectors.CursorFunc
	emit   connectors.EmitFunc

	saved      map[connectors.Stream]string
	unreadable map[connectors.Stream]bool
	err        error
}

// New returns a Tracker for the functions that Skein has given a connector.
func New(cursor connectors.CursorFunc, emit connectors.EmitFunc) *Tracker {
	return &Tracker{cursor: cursor, emit: emit, saved: map[connectors.Stream]string{}, unreadable: map[connectors.Stream]bool{}}
}

// Load returns a stream's cursor, or "" if it has none or readable refuses it.
// A nil readable accepts any cursor.
func (t *Tracker) Load(ctx context.Context, stream connectors.Stream, readable func(cursor string) bool) (string, error) {
	if t.err != nil {
		return "", t.err
	}
	cursor, err := t.cursor(ctx, stream)
	if err != nil {
		t.err = err
		return "", err
	}
	if cursor != "" && readable != nil && !readable(cursor) {
		t.unreadable[stream] = true
		cursor = ""
	}
	t.saved[stream] = cursor
	return cursor, nil
}

// LoadJSON is [Tracker.Load] for a cursor that [JSON] wrote. Where Load returns "", it returns the zero T.
func LoadJSON[T any](ctx context.Context, t *Tracker, stream connectors.Stream) (T, error) {
	var value, zero T
	cursor, err := t.Load(ctx, stream, func(cursor string) bool { return json.Unmarshal([]byte(cursor), &value) == nil })
	if err != nil || cursor == "" {
		return zero, err
	}
	return value, nil
}

// JSON returns value as a cursor. If value cannot be encoded, as a time after the year 9999
// cannot, the cursor is the error's text, and so the next sync reports it as unreadable.
func JSON(value any) string {
	cursor, err := json.Marshal(value)
	if err != nil {
		return err.Error()
	}
	return string(cursor)
}

// Saved returns the stream's cursor as it was last loaded or committed.
func (t *Tracker) Saved(stream connectors.Stream) string { return t.saved[stream] }

// WasUnreadable reports whether Load refused the stream's cursor, and no batch has replaced it since.
func (t *Tracker) WasUnreadable(stream connectors.Stream) bool { return t.unreadable[stream] }

// Commit emits a batch, unless ctx has ended.
func (t *Tracker) Commit(ctx context.Context, batch connectors.Batch) error {
	if t.err == nil {
		t.err = ctx.Err()
	}
	if t.err != nil {
		return t.err
	}
	if t.unreadable[batch.Stream] {
		reject := connectors.Reject{Place: batch.Stream.Name, Cause: Unreadable}
		batch.Rejects = append([]connectors.Reject{reject}, batch.Rejects...)
	}
	t.err = t.emit(ctx, batch)
	if t.err != nil {
		return t.err
	}
	t.saved[batch.Stream] = batch.Cursor
	delete(t.unreadable, batch.Stream)
	return nil
}

// Err returns the error that has stopped the Tracker, if any.
func (t *Tracker) Err() error { return t.err }
