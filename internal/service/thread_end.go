package service

import (
	"context"

	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/query/lookup"
	"github.com/skein/skein/internal/service/cursor"
	"github.com/skein/skein/internal/store"
)

// ThreadFromEnd is [Session.Thread] with the newest message first. It always answers in pages, and a
// reply that arrives between two of them makes no message repeat.
func (s *Session) ThreadFromEnd(ctx context.Context, r Request, id string) (*Thread, error) {
	resume, err := cursor.Message(r.Cursor)
	if err != nil {
		return nil, err
	}
	size := r.PageSize()
	if s.operator {
		size = r.Limit
	}
	if size < 1 {
		return nil, usererr.Errorf(usererr.Invalid, "the limit is %d; use 1 or more", size)
	}
	v, end, err := lookUp(ctx, s, r, id, func(ctx context.Context, v store.View, id string) (*lookup.ThreadEnd, error) {
		return lookup.EndOfThread(ctx, v, id, resume, size)
	})
	if err != nil {
		return nil, err
	}
	out := &Thread{Collection: v.Name(), Thread: end.Thread}
	if end.Resume != nil {
		out.NextCursor = cursor.After(end.Resume.Date, end.Resume.ID)
	}
	return s.finishThread(ctx, v, out, &end.Thread)
}
