package service

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/query/lookup"
	"github.com/skein/skein/internal/query/search"
	"github.com/skein/skein/internal/service/cursor"
	"github.com/skein/skein/internal/store"
)

// A ThreadList is a page of threads, the latest first.
type ThreadList struct {
	Threads    []ThreadSummary `json:"threads" nullable:"false"`
	NextCursor string          `json:"next_cursor,omitempty"`
	Notice     string          `json:"notice,omitempty" doc:"Why the answer is empty or may be incomplete."`
}

// Threads lists threads by their latest message. With a query, it lists those in which a message has all
// of its words and passes its filters, by the latest such message. It always answers in pages.
func (s *Session) Threads(ctx context.Context, r Request, query string) (*ThreadList, error) {
	views, err := s.views(r.Collection)
	if err != nil {
		return nil, err
	}
	var out *ThreadList
	if strings.TrimSpace(query) == "" {
		out, err = s.latestThreads(ctx, views, r)
	} else {
		out, err = s.matchingThreads(ctx, views, r, query)
	}
	if err != nil {
		return nil, err
	}
	var untitled []model.ID
	for _, t := range out.Threads {
		if t.Subject == "" || t.Subject == t.Latest.Conversation {
			untitled = append(untitled, t.ThreadID)
		}
	}
	openings, err := s.Openings(ctx, r.Collection, untitled)
	if err != nil {
		return nil, err
	}
	shown := shownIn(views...)
	for i, t := range out.Threads {
		out.Threads[i].Opening = openings[t.ThreadID].Text
		shown.Add(t.Collection, t.LatestID)
	}
	notice, err := s.mailNotice(ctx, views, len(out.Threads) == 0)
	if err != nil {
		return nil, err
	}
	out.Notice = cmp.Or(notice, out.Notice)
	return out, s.logRead("list threads", shown)
}

// latestThreads merges the views' threads into the page that r asks for.
func (s *Session) latestThreads(ctx context.Context, views []store.View, r Request) (*ThreadList, error) {
	after, err := cursor.Message(r.Cursor)
	if err != nil {
		return nil, err
	}
	size := r.PageSize()
	out := &ThreadList{Threads: []ThreadSummary{}}
	for _, v := range views {
		recent, err := lookup.Recent(ctx, v, after, size+1)
		if err != nil {
			return nil, err
		}
		owner, err := s.owner(ctx, v.Name())
		if err != nil {
			return nil, err
		}
		for _, latest := range recent {
			summary := summarize(v.Name(), owner, latest.Members)
			summary.Cursor = cursor.After(summary.Date, summary.LatestID)
			out.Threads = append(out.Threads, summary)
		}
	}
	slices.SortFunc(out.Threads, func(a, b ThreadSummary) int { return lookup.CompareByDate(b.Latest, a.Latest) })
	if len(out.Threads) > size {
		out.Threads = out.Threads[:size]
		out.NextCursor = out.Threads[size-1].Cursor
	}
	return out, nil
}

// matchingThreads returns the page that r asks for of the threads with a message that matches a query fully.
func (s *Session) matchingThreads(ctx context.Context, views []store.View, r Request, query string) (*ThreadList, error) {
	r.Limit = r.PageSize()
	found, err := s.search(ctx, views, r, search.Query{Text: query, Sort: search.Newest})
	if err != nil {
		return nil, err
	}
	summaries := map[model.ID]ThreadSummary{}
	for _, v := range views {
		if err := s.addSummaries(ctx, summaries, v, found.Results); err != nil {
			return nil, err
		}
	}
	out := &ThreadList{Threads: []ThreadSummary{}, NextCursor: found.NextCursor, Notice: found.Explanation}
	for _, result := range found.Results {
		if summary, exists := summaries[result.ThreadID]; exists {
			summary.Cursor = result.Cursor
			out.Threads = append(out.Threads, summary)
		}
	}
	return out, nil
}

// addSummaries adds those of the results' threads that are in a view.
func (s *Session) addSummaries(ctx context.Context, all map[model.ID]ThreadSummary, v store.View, results []search.Result) error {
	var threads []model.ID
	for _, result := range results {
		threads = append(threads, result.ThreadID)
	}
	members, err := lookup.Members(ctx, v, threads)
	if err != nil {
		return err
	}
	owner, err := s.owner(ctx, v.Name())
	if err != nil {
		return err
	}
	var latest []*model.Message
	for thread, messages := range members {
		all[thread] = summarize(v.Name(), owner, messages)
		latest = append(latest, all[thread].Latest)
	}
	return lookup.LoadBodies(ctx, v, latest)
}
