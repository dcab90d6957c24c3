package service

import (
	"context"
	"slices"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/embed/catchup"
	"github.com/skein/skein/internal/govern/keys"
	"github.com/skein/skein/internal/query/lookup"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/audit"
)

// The reads in this file tell of a whole collection. They need the role write, which no narrowed key has.

// Stats are a collection's counts.
type Stats struct {
	Collection string `json:"collection"`
	store.Stats
	PendingThreads int    `json:"pending_threads" doc:"The threads that have changed since their own vectors were last brought up to date."`
	Memories       int    `json:"memories" doc:"The current memories that the key can recall."`
	Held           int    `json:"held" doc:"The held messages, and the held memories that the key could see."`
	Model          string `json:"model,omitempty" doc:"The model that made the collection's vectors."`
}

// Stats counts what a collection holds.
func (s *Session) Stats(ctx context.Context, collection string) (Stats, error) {
	c, err := s.oneCollection(keys.Write, collection)
	if err != nil {
		return Stats{}, err
	}
	counts, err := c.Stats(ctx)
	if err != nil {
		return Stats{}, err
	}
	state, err := c.State(ctx)
	if err != nil {
		return Stats{}, err
	}
	held, err := s.queueOf(c).Count(ctx)
	if err != nil {
		return Stats{}, err
	}
	scope := s.memoriesOf(c)
	memories, err := scope.Count(ctx, scope.agent)
	if err != nil {
		return Stats{}, err
	}
	pending, err := catchup.PendingThreads(ctx, c)
	if err != nil {
		return Stats{}, err
	}
	return Stats{
		Collection: c.Name(), Stats: counts, PendingThreads: pending.Threads,
		Memories: memories, Held: held, Model: state.Embedding.Model,
	}, nil
}

// A RejectList is a page of the items that could not be read, the latest first.
type RejectList struct {
	Rejects    []model.Reject `json:"rejects" nullable:"false"`
	NextCursor string         `json:"next_cursor,omitempty"`
}

// Rejects lists a collection's rejects.
func (s *Session) Rejects(ctx context.Context, r Request) (*RejectList, error) {
	c, err := s.oneCollection(keys.Write, r.Collection)
	if err != nil {
		return nil, err
	}
	rejects, err := lookup.Rejects(ctx, c)
	if err != nil {
		return nil, err
	}
	slices.Reverse(rejects)
	page, next, err := pageOf(s, rejects, r)
	if err != nil {
		return nil, err
	}
	return &RejectList{Rejects: page, NextCursor: next}, nil
}

// A Commit is one transaction of a source, with the count of messages that it added or changed.
type Commit struct {
	Time     time.Time
	Source   string
	Messages int
}

// Commits returns a collection's commits since a time. They come from the audit log,
// since webhooks, imports and the API leave no run in the journal.
func (s *Session) Commits(ctx context.Context, collection string, since time.Time) ([]Commit, error) {
	c, err := s.oneCollection(keys.Write, collection)
	if err != nil {
		return nil, err
	}
	writes, err := audit.Find(ctx, c, s.handle().System(), audit.Filter{NoReads: true, Action: "write", After: since})
	if err != nil {
		return nil, err
	}
	commits := make([]Commit, len(writes))
	for i, e := range writes {
		commits[i] = Commit{Time: e.Time, Source: e.Source, Messages: len(e.IDs)}
	}
	return commits, nil
}
