package service

import (
	"context"

	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/ops/transfer"
	"github.com/skein/skein/internal/query/lookup"
	"github.com/skein/skein/internal/store"
)

// Notice returns what every answer about a collection must warn of, or "".
func (s *Session) Notice(ctx context.Context, collection string) (string, error) {
	views, err := s.views(collection)
	if err != nil {
		return "", err
	}
	return s.notice(ctx, views...)
}

// notice keeps half a copy from passing for the whole. It costs one read by key for each view.
func (s *Session) notice(ctx context.Context, views ...store.View) (string, error) {
	for _, v := range views {
		// A narrowed view has no records.
		whole, err := s.handle().Collection(v.Name())
		if err != nil {
			return "", err
		}
		unfinished, err := transfer.IsUnfinished(ctx, whole)
		if err != nil {
			return "", err
		}
		if unfinished {
			return transfer.UnfinishedNotice, nil
		}
	}
	return "", nil
}

// mailNotice is [Session.notice] for an answer about mail. It also keeps a key for a mistyped
// or unsynced collection from taking silence for an answer.
func (s *Session) mailNotice(ctx context.Context, views []store.View, foundNothing bool) (string, error) {
	notice, err := s.notice(ctx, views...)
	if err != nil || notice != "" || !foundNothing {
		return notice, err
	}
	for _, v := range views {
		state, err := v.State(ctx)
		if err != nil || state.Messages > 0 {
			return "", err
		}
	}
	return "there are no messages at all for you to read; if there should be, have the collection's name and its sources checked", nil
}

// threadNotice is [Session.notice] for an answer about a thread.
func (s *Session) threadNotice(ctx context.Context, v store.View, t *lookup.Thread) (string, error) {
	notice, err := s.notice(ctx, v)
	if err != nil || notice != "" {
		return notice, err
	}
	return s.heldNotice(ctx, v, t)
}

// notFound returns the error for what the views lack, with their notice.
func (s *Session) notFound(ctx context.Context, views []store.View, message string) error {
	notice, err := s.notice(ctx, views...)
	if err != nil {
		return err
	}
	if notice != "" {
		message += "; note that " + notice
	}
	return usererr.New(usererr.NotFound, message)
}
