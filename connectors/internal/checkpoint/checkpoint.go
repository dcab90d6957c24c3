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

// A Store serves one call of Sync, Parts or SyncPart, on one goroutine at a time.
// After its first error it returns that error and calls Skein no more, as the contract demands.
type Store struct {
	cursor connectors.CursorFunc
	emit   connectors.EmitFunc

	saved      map[connectors.Stream]string
	unreadable map[connectors.Stream]bool
	err        error
}

// New returns a Store for the functions that Skein has given a connector.
func New(cursor connectors.CursorFunc, emit connectors.EmitFunc) *Store {
	return &Store{cursor: cursor, emit: emit, saved: map[connectors.Stream]string{}, unreadable: map[connectors.Stream]bool{}}
}

// Load returns a stream's cursor, or "" if it has none or readable refuses it.
// A nil readable accepts any cursor.
func (s *Store) Load(ctx context.Context, stream connectors.Stream, readable func(cursor string) bool) (string, error) {
	if s.err != nil {
		return "", s.err
	}
	cursor, err := s.cursor(ctx, stream)
	if err != nil {
		s.err = err
		return "", err
	}
	if cursor != "" && readable != nil && !readable(cursor) {
		s.unreadable[stream] = true
		cursor = ""
	}
	s.saved[stream] = cursor
	return cursor, nil
}

// LoadJSON is [Store.Load] for a cursor that [JSON] wrote. Where Load returns "", it returns the zero T.
func LoadJSON[T any](ctx context.Context, s *Store, stream connectors.Stream) (T, error) {
	var value, zero T
	cursor, err := s.Load(ctx, stream, func(cursor string) bool { return json.Unmarshal([]byte(cursor), &value) == nil })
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
func (s *Store) Saved(stream connectors.Stream) string { return s.saved[stream] }

// WasUnreadable reports whether Load refused the stream's cursor, and no batch has replaced it since.
func (s *Store) WasUnreadable(stream connectors.Stream) bool { return s.unreadable[stream] }

// Commit emits a batch, unless ctx has ended.
func (s *Store) Commit(ctx context.Context, batch connectors.Batch) error {
	if s.err == nil {
		s.err = ctx.Err()
	}
	if s.err != nil {
		return s.err
	}
	if s.unreadable[batch.Stream] {
		reject := connectors.Reject{Place: batch.Stream.Name, Cause: Unreadable}
		batch.Rejects = append([]connectors.Reject{reject}, batch.Rejects...)
	}
	s.err = s.emit(ctx, batch)
	if s.err != nil {
		return s.err
	}
	s.saved[batch.Stream] = batch.Cursor
	delete(s.unreadable, batch.Stream)
	return nil
}

// Err returns the error that has stopped the Store, if any.
func (s *Store) Err() error { return s.err }
