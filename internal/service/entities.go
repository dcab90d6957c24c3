package service

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/query/about"
	"github.com/skein/skein/internal/store"
)

// An EntityList is a page of entities, those in the most threads first.
type EntityList struct {
	Entities   []about.Entity `json:"entities" nullable:"false"`
	NextCursor string         `json:"next_cursor,omitempty"`
	Notice     string         `json:"notice,omitempty" doc:"Why the answer is empty or may be incomplete."`
}

// Entities lists those of a kind whose names contain a text. Either may be empty. Without
// a text, it lists only what recurs, unless the kind is organisations.
func (s *Session) Entities(ctx context.Context, r Request, kind, text string) (*EntityList, error) {
	if kind != "" && (!slices.Contains(model.EntityKinds, kind) || kind == model.Topic) {
		return nil, usererr.Errorf(usererr.Invalid, "unknown kind %q; use organization, reference, document or link", kind)
	}
	depth, err := s.depth(r)
	if err != nil {
		return nil, err
	}
	q := store.EntityQuery{Kind: kind, Contains: strings.TrimSpace(text), Limit: max(depth, 1)}
	if q.Contains == "" && kind != model.Organization {
		q.MinMessages = 2
	}
	views, notice, err := s.findingsViews(ctx, r.Collection)
	if err != nil {
		return nil, err
	}
	var all []about.Entity
	for _, v := range views {
		found, err := about.Entities(ctx, v, q)
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	slices.SortStableFunc(all, func(a, b about.Entity) int {
		return cmp.Or(cmp.Compare(b.Threads, a.Threads), cmp.Compare(b.Messages, a.Messages))
	})
	out := &EntityList{}
	out.Entities, out.NextCursor, err = pageOf(s, all, r)
	if err != nil {
		return nil, err
	}
	empty, err := s.mailNotice(ctx, views, len(all) == 0)
	if err != nil {
		return nil, err
	}
	out.Notice = cmp.Or(notice, empty)
	return out, s.logRead("list entities", shownIn(views...))
}
