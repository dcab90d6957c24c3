package service

import (
	"context"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/domain/gate"
	"github.com/skein/skein/internal/domain/messagejson"
	"github.com/skein/skein/internal/govern/keys"
	"github.com/skein/skein/internal/govern/review"
	"github.com/skein/skein/internal/store"
)

// Everything here needs the role admin.

func (s *Session) desk(collection string) (review.Queue, error) {
	sh, err := s.oneShelf(keys.Admin, collection)
	return review.Queue{Collection: sh.collection, Memories: sh.Store, Agent: sh.agent}, err
}

// A ReviewList is a page of what is held.
type ReviewList struct {
	Items      []review.Item `json:"items" nullable:"false"`
	NextCursor string        `json:"next_cursor,omitempty"`
}

// Review lists what a collection holds back.
func (s *Session) Review(ctx context.Context, r Request) (*ReviewList, error) {
	desk, err := s.desk(r.Collection)
	if err != nil {
		return nil, err
	}
	items, err := desk.List(ctx)
	if err != nil {
		return nil, err
	}
	out := new(ReviewList)
	ids := shown{}
	if out.Items, out.NextCursor, err = page(items, r.Cursor, r.limit()); err != nil {
		return nil, err
	}
	for _, item := range out.Items {
		ids.add(desk.Collection.Name(), item.ID)
	}
	return out, s.record("review", []store.View{desk.Collection}, ids)
}

// Held returns the whole of a message that is held, which no other call shows.
func (s *Session) Held(ctx context.Context, collection, id string) (*Message, error) {
	c, err := s.one(keys.Admin, collection)
	if err != nil {
		return nil, err
	}
	named, err := review.Named(ctx, c, id)
	if err != nil {
		return nil, err
	}
	for _, m := range named {
		if m.Hold != nil {
			return &Message{c.Name(), messagejson.MessageOf(m)}, s.recordIn("review", c, m.ID)
		}
	}
	return nil, usererr.Errorf(usererr.NotFound, "no such message is held; use an id from the review queue")
}

// Hold takes messages and memories out of recall.
func (s *Session) Hold(ctx context.Context, collection string, what review.Selection) (review.Decision, error) {
	desk, err := s.desk(collection)
	if err != nil {
		return review.Decision{}, err
	}
	done, err := desk.Hold(ctx, what)
	return done, forCaller(err)
}

// Release lets held messages and memories in.
func (s *Session) Release(ctx context.Context, collection string, what review.Selection, levels []model.Level) (review.Decision, error) {
	desk, err := s.desk(collection)
	if err != nil {
		return review.Decision{}, err
	}
	done, err := desk.Release(ctx, what, levels...)
	return done, forCaller(err)
}

// Policy returns a collection's policy.
func (s *Session) Policy(ctx context.Context, collection string) (*gate.Policy, error) {
	c, err := s.one(keys.Admin, collection)
	if err != nil {
		return nil, err
	}
	return gate.Load(ctx, c)
}

// SetPolicy replaces a collection's policy.
func (s *Session) SetPolicy(ctx context.Context, collection string, replacement gate.Policy) (*gate.Policy, error) {
	c, err := s.one(keys.Admin, collection)
	if err != nil {
		return nil, err
	}
	if err := replacement.Check(); err != nil {
		return nil, usererr.New(usererr.Invalid, err.Error())
	}
	return gate.Change(ctx, c, s.actor, func(p *gate.Policy) error {
		*p = replacement
		return nil
	})
}
