package service

import (
	"context"
	"slices"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/govern/keys"
	"github.com/skein/skein/internal/query/lookup"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/audit"
)

// Everything here tells of a whole collection. It needs the role write, which no narrowed key has.

// Stats are a collection's counts.
type Stats struct {
	Collection string `json:"collection"`
	store.Stats
}

// Stats counts what a collection holds.
func (s *Session) Stats(ctx context.Context, collection string) (Stats, error) {
	c, err := s.one(keys.Write, collection)
	if err != nil {
		return Stats{}, err
	}
	stats, err := c.Stats(ctx)
	return Stats{c.Name(), stats}, err
}

// A RejectList is a page of the items that could not be read, the latest first.
type RejectList struct {
	Rejects    []model.Reject `json:"rejects" nullable:"false"`
	NextCursor string         `json:"next_cursor,omitempty"`
}

// Rejects lists a collection's rejects.
func (s *Session) Rejects(ctx context.Context, r Request) (out *RejectList, _ error) {
	c, err := s.one(keys.Write, r.Collection)
	if err != nil {
		return nil, err
	}
	all, err := lookup.Rejects(ctx, c)
	slices.Reverse(all)
	out = new(RejectList)
	if err == nil {
		out.Rejects, out.NextCursor, err = page(all, r.Cursor, r.limit())
	}
	return out, err
}

// An Intake is one commit of a source, with the count of messages that it added or changed.
type Intake struct {
	Time     time.Time
	Source   string
	Messages int
}

// Intakes returns a collection's commits since a time. They come from the audit log,
// since webhooks, imports and the API leave no run in the journal.
func (s *Session) Intakes(ctx context.Context, collection string, since time.Time) (intakes []Intake, _ error) {
	c, err := s.one(keys.Write, collection)
	if err != nil {
		return nil, err
	}
	writes, err := audit.Find(ctx, c, s.handle().System(), audit.Filter{NoReads: true, Action: "write", After: since})
	for _, e := range writes {
		intakes = append(intakes, Intake{e.Time, e.Source, len(e.IDs)})
	}
	return intakes, err
}
