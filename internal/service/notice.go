package service

import (
	"context"

	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/ops/transfer"
	"github.com/skein/skein/internal/store"
)

// Caveats say why an answer may lack something.
type Caveats struct {
	Freshness []Freshness `json:"freshness,omitempty"`
	Notice    string      `json:"notice,omitempty" doc:"Why the answer is empty or may be incomplete."`
}

// Caveats returns those of an answer about a collection's mail, or about all of the key's for "".
func (s *Session) Caveats(ctx context.Context, collection string, foundNothing bool) (Caveats, error) {
	views, err := s.views(collection)
	if err != nil {
		return Caveats{}, err
	}
	return s.caveats(ctx, views, foundNothing)
}

func (s *Session) caveats(ctx context.Context, views []store.View, foundNothing bool) (Caveats, error) {
	notice, err := s.mailNotice(ctx, views, foundNothing)
	if err != nil {
		return Caveats{}, err
	}
	return Caveats{Freshness: s.freshness(ctx, views), Notice: notice}, nil
}

// Notice returns what every answer about a collection must warn of, or "".
func (s *Session) Notice(ctx context.Context, collection string) (string, error) {
	views, err := s.views(collection)
	if err != nil {
		return "", err
	}
	return s.notice(ctx, views...)
}

// notice warns if a restore or a migration into one of the views has not finished.
// It costs one read by key for each view.
func (s *Session) notice(ctx context.Context, views ...store.View) (string, error) {
	for _, v := range views {
		whole, err := s.handle().Collection(v.Name()) // A narrowed view has no records.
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

// mailNotice is [Session.notice] for an answer about mail. If nothing was found, it also says
// whether there is no mail at all, as in a collection that is mistyped or was never synced.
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

// notFound returns the mistake of asking for something that the views lack, with their notice.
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
