package service

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/domain/people"
	"github.com/skein/skein/internal/query/about"
	"github.com/skein/skein/internal/query/search"
	"github.com/skein/skein/internal/store"
)

// An ExpertList is a page of those who answer questions on a subject, the likeliest first.
type ExpertList struct {
	Experts    []about.Expert `json:"experts" nullable:"false"`
	Weak       bool           `json:"weak,omitempty" doc:"No thread matches the subject well, so these may know nothing of it."`
	NextCursor string         `json:"next_cursor,omitempty"`
	Notice     string         `json:"notice,omitempty" doc:"Why the answer is empty or may be incomplete."`
}

// Experts lists those who have replied in the threads that best match a query.
func (s *Session) Experts(ctx context.Context, r Request, query string) (*ExpertList, error) {
	views, err := s.views(r.Collection)
	if err != nil {
		return nil, err
	}
	if strings.TrimSpace(query) == "" {
		return nil, usererr.New(usererr.Invalid, "there is no subject; say what the questions are about")
	}
	found, err := s.search(ctx, views, Request{Limit: about.ExpertThreads, Zone: r.Zone}, search.Query{Text: query})
	if err != nil {
		return nil, err
	}
	var all []about.Expert
	for _, v := range views {
		links, err := s.links(ctx, v)
		if err != nil {
			return nil, err
		}
		experts, err := about.Experts(ctx, v, found.Results, links)
		if err != nil {
			return nil, err
		}
		all = append(all, experts...)
	}
	slices.SortFunc(all, about.BestFirst)
	out := &ExpertList{Weak: found.Weak}
	out.Experts, out.NextCursor, err = pageOf(s, all, r)
	if err != nil {
		return nil, err
	}
	notice, err := s.mailNotice(ctx, views, len(all) == 0)
	if err != nil {
		return nil, err
	}
	out.Notice = cmp.Or(notice, found.Explanation)
	if out.Notice == "" && len(all) == 0 {
		out.Notice = "nobody has replied to another in the threads that match"
	}
	shown := shownIn(views...)
	for _, e := range out.Experts {
		for _, answer := range e.Answers {
			shown.Add(e.Collection, answer.LatestID)
		}
	}
	return out, s.logRead("list experts", shown)
}

// links says which of a view's handles belong together. A narrowed key knows no links.
func (s *Session) links(ctx context.Context, v store.View) (*people.Directory, error) {
	if s.key.Only != "" {
		return &people.Directory{}, nil
	}
	return people.CacheOf(s.handle(), v.Name()).Load(ctx, v)
}
