package service

import (
	"context"
	"errors"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/messagejson"
	"github.com/skein/skein/internal/query/lookup"
	"github.com/skein/skein/internal/store"
)

// A Message is a message with its collection.
type Message struct {
	Collection string `json:"collection"`
	messagejson.Message
}

// Message returns the message with an id, or with a message_id. The operator also gets a held one.
func (s *Session) Message(ctx context.Context, r Request, id string) (*Message, error) {
	v, m, err := lookUp(ctx, s, r, id, lookup.Message)
	if _, held := errors.AsType[*HeldError](err); held && s.operator {
		return s.Held(ctx, r.Collection, id)
	}
	if err != nil {
		return nil, err
	}
	return &Message{Collection: v.Name(), Message: m}, s.logReadIn("get message", v, m.ID)
}

// MessagesByID returns those of some messages that the key may read, with their text.
func (s *Session) MessagesByID(ctx context.Context, collection string, ids []model.ID) (map[model.ID]*model.Message, error) {
	views, err := s.views(collection)
	if err != nil || len(ids) == 0 {
		return nil, err
	}
	byID := map[model.ID]*model.Message{}
	shown := shownIn(views...)
	for _, v := range views {
		messages, err := v.Messages(ctx, store.Selection{IDs: ids, Bodies: true})
		if err != nil {
			return nil, err
		}
		for _, m := range messages {
			byID[m.ID] = m
			shown.Add(v.Name(), m.ID)
		}
	}
	return byID, s.logRead("get message", shown)
}

// A finder looks for something under an id, and returns [lookup.ErrNotFound] if the view has none.
type finder[T any] func(ctx context.Context, v store.View, id string) (T, error)

// lookUp tries each of the key's views, and returns the first find with its view.
func lookUp[T any](ctx context.Context, s *Session, r Request, id string, find finder[T]) (store.View, T, error) {
	var none T
	views, err := s.views(r.Collection)
	if err != nil {
		return nil, none, err
	}
	// A key gets the same answer for what is absent and for what is outside its scope.
	message := "no such message or thread; use an id from a search, with the same user if that had one"
	for _, v := range views {
		found, err := find(ctx, v, id)
		if !errors.Is(err, lookup.ErrNotFound) {
			return v, found, err
		}
		if s.operator {
			message = err.Error()
		}
	}
	for _, v := range views {
		if err := s.refuseHeld(ctx, v, id); err != nil {
			return nil, none, err
		}
	}
	return nil, none, s.notFound(ctx, views, message)
}
