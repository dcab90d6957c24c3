package imap

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/skein/skein/connectors"
)

// A store is the caller's side of one call. Once it has failed, it is not
// asked again.
type store struct {
	cursor connectors.CursorFunc
	emit   connectors.EmitFunc
	err    error
}

func (s *store) load(ctx context.Context, stream connectors.Stream) (cursor string, err error) {
	if s.err == nil {
		cursor, s.err = s.cursor(ctx, stream)
	}
	return cursor, s.err
}

func (s *store) commit(ctx context.Context, batch connectors.Batch) error {
	if s.err == nil {
		s.err = ctx.Err()
	}
	if s.err == nil {
		s.err = s.emit(ctx, batch)
	}
	return s.err
}

func loadCursor[T any](ctx context.Context, s *store, stream connectors.Stream) (value T, err error) {
	cursor, err := s.load(ctx, stream)
	if err != nil || cursor == "" {
		return value, err
	}
	if err := json.Unmarshal([]byte(cursor), &value); err != nil {
		return value, connectors.Permanent(fmt.Errorf("the cursor of %q is not an IMAP source's; give this source a name of its own", stream.Name))
	}
	return value, nil
}

func encodeCursor(value any) string {
	text, _ := json.Marshal(value) // plain data, which cannot fail
	return string(text)
}
