package search

import (
	"cmp"
	"context"
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/query/match"
	"github.com/skein/skein/internal/store"
)

// compareByDate orders messages as they are listed. That is newest first, unless the oldest are asked for.
func (r *request) compareByDate(a, b *model.Message) int {
	if r.Sort == Oldest {
		return cmp.Or(a.Date.Compare(b.Date), model.CompareIDs(a.ID, b.ID))
	}
	return store.NewHorizon().Compare(b, a)
}

// listedGroups returns the next n groups of the messages that match fully, by date.
func (r *run) listedGroups(ctx context.Context, from position, n int) (groups []group, _ error) {
	// Neither asks for words that a message could have all of, and each would list every message.
	if len(r.parsed.Parts()) == 0 || r.Literal && r.parsed.Question != "" {
		return nil, nil
	}
	met := map[model.ID]bool{} // threads
	page := store.Page{NewestFirst: r.Sort != Oldest, Resume: from.after, Limit: min(4*n+len(from.shown), MaxResults)}
	for found, err := range r.full.ByDate(ctx, page) {
		if err != nil {
			return nil, err
		}
		found = slices.DeleteFunc(found, func(m match.Found) bool { return m.ID == r.Except || met[m.Thread] })
		if r.By == ByMessage {
			groups = append(groups, r.listMessages(found, from)...)
		} else {
			threads, err := r.listThreads(ctx, found, from, met)
			if err != nil {
				return nil, err
			}
			groups = append(groups, threads...)
		}
		if len(groups) >= n {
			return groups[:n], nil
		}
	}
	return groups, nil
}

func (r *run) listMessages(found []match.Found, from position) (groups []group) {
	for _, m := range found {
		if !from.hasShown(m.ID) {
			groups = append(groups, r.listedGroup([]match.Found{m}))
		}
	}
	return groups
}

// listThreads returns a group for each thread whose first match in the list is among those found, and adds it to met.
//
// A thread stands at that match. Mail that has arrived since the first page is left out, or it
// would move its thread to a place that the caller has passed.
func (r *run) listThreads(ctx context.Context, found []match.Found, from position, met map[model.ID]bool) ([]group, error) {
	found = slices.DeleteFunc(found, r.isLate)
	var threads []model.ID
	for _, m := range found {
		if !met[m.Thread] {
			met[m.Thread] = true
			threads = append(threads, m.Thread)
		}
	}
	shown, err := r.shownThreads(ctx, from, threads)
	if err != nil {
		return nil, err
	}
	members, err := r.full.Select(ctx, store.Selection{Threads: threads})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(members, func(a, b match.Found) int { return r.compareByDate(a.Message, b.Message) })
	byThread := map[model.ID][]match.Found{}
	for _, m := range members {
		if m.ID != r.Except && !r.isLate(m) {
			byThread[m.Thread] = append(byThread[m.Thread], m)
		}
	}
	var groups []group
	for _, thread := range threads {
		hits := byThread[thread]
		if len(hits) > 0 && !shown[thread] && (from.after == nil || r.compareByDate(from.after, hits[0].Message) < 0) {
			groups = append(groups, r.listedGroup(hits[:min(len(hits), hitsPerThread)]))
		}
	}
	return groups, nil
}

// isLate reports whether a message was first seen after the first page was asked for. A time in
// the future is from an export or a wrong clock, and says nothing.
func (r *run) isLate(m match.Found) bool {
	now := model.Now()
	isEarlier := func(s model.Sighting) bool { return !s.Time.After(r.from.began) || s.Time.After(now) }
	return r.Cursor != "" && len(m.Sightings) > 0 && !slices.ContainsFunc(m.Sightings, isEarlier)
}

func (r *run) listedGroup(hits []match.Found) group {
	g := group{run: r, listedAt: &model.Message{Date: hits[0].Date, ID: hits[0].ID}}
	for _, m := range hits {
		g.hits = append(g.hits, &scored{Evidence: store.Evidence{Match: store.Match{Message: m.ID, Thread: m.Thread}}, coverage: 1})
	}
	return g
}
