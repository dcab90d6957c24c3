package service

import (
	"context"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/domain/messagejson"
	"github.com/skein/skein/internal/govern/keys"
	"github.com/skein/skein/internal/govern/review"
	"github.com/skein/skein/internal/store"
)

// Everything in this file needs the role admin.

func (s *Session) queue(collection string) (review.Queue, error) {
	c, err := s.oneCollection(keys.Admin, collection)
	if err != nil {
		return review.Queue{}, err
	}
	return s.queueOf(c), nil
}

func (s *Session) queueOf(c store.Collection) review.Queue {
	scope := s.memoriesOf(c)
	return review.Queue{Collection: c, Memories: scope.Store, Agent: scope.agent}
}

// A ReviewList is a page of what is held.
type ReviewList struct {
	Items      []review.Item `json:"items" nullable:"false"`
	NextCursor string        `json:"next_cursor,omitempty"`
}

// Review lists the messages and memories that are held.
func (s *Session) Review(ctx context.Context, r Request) (*ReviewList, error) {
	queue, err := s.queue(r.Collection)
	if err != nil {
		return nil, err
	}
	items, err := queue.List(ctx)
	if err != nil {
		return nil, err
	}
	page, next, err := pageOf(s, items, r)
	if err != nil {
		return nil, err
	}
	return &ReviewList{Items: page, NextCursor: next}, s.logReadIn("review", queue.Collection, idsOf(page)...)
}

func idsOf(items []review.Item) []model.ID {
	ids := make([]model.ID, len(items))
	for i, item := range items {
		ids[i] = item.ID
	}
	return ids
}

// Held returns the whole of a held message, which no other call shows to a key.
func (s *Session) Held(ctx context.Context, collection, id string) (*Message, error) {
	c, err := s.oneCollection(keys.Admin, collection)
	if err != nil {
		return nil, err
	}
	named, err := review.Named(ctx, c, id)
	if err != nil {
		return nil, err
	}
	for _, m := range named {
		if m.Hold != nil {
			return &Message{Collection: c.Name(), Message: messagejson.MessageOf(m)}, s.logReadIn("review", c, m.ID)
		}
	}
	return nil, usererr.New(usererr.NotFound, "no such message is held; use an id from the review queue")
}

// Blockers returns, for each of some held memories, the sources that have to be released first.
func (s *Session) Blockers(ctx context.Context, collection string, memories []model.ID) (map[model.ID][]review.Item, error) {
	queue, err := s.queue(collection)
	if err != nil {
		return nil, err
	}
	blockers, err := queue.Blockers(ctx, memories)
	if err != nil || len(blockers) == 0 {
		return nil, err
	}
	var shown []model.ID
	for _, items := range blockers {
		shown = append(shown, idsOf(items)...)
	}
	return blockers, s.logReadIn("review", queue.Collection, model.Distinct(shown)...)
}

// A HoldRequest selects what to hold.
type HoldRequest struct{ review.Selection }

// Hold keeps messages and memories out of every search and recall.
func (s *Session) Hold(ctx context.Context, collection string, what HoldRequest) (review.Decision, error) {
	queue, err := s.queue(collection)
	if err != nil {
		return review.Decision{}, err
	}
	return queue.Hold(ctx, what.Selection)
}

// A ReleaseRequest selects some of what is held.
type ReleaseRequest struct {
	review.Selection
	Levels []model.Level `json:"levels,omitempty" enum:"review,quarantine" doc:"Also releases everything that is held at these levels."`
}

// Release ends the hold on messages and memories.
func (s *Session) Release(ctx context.Context, collection string, what ReleaseRequest) (review.Decision, error) {
	queue, err := s.queue(collection)
	if err != nil {
		return review.Decision{}, err
	}
	return queue.Release(ctx, what.Selection, what.Levels...)
}
