package search

import (
	"cmp"
	"context"
	"slices"

	"github.com/skein/skein/internal/base/model"
)

// minRanked is how many results of an answer are ranked, unless one page asks for more. The cursor names each of them.
const minRanked = 50

// A group is the hits of one result, best first.
type group struct {
	run  *run
	hits []*scored
	// listedAt has the date and id at which the group stands in the list by date. It is nil for a ranked group.
	listedAt *model.Message
}

// Across answers q from several collections as one. The question is embedded once.
func Across(ctx context.Context, searchers []*Searcher, q Query) (*Answer, error) {
	req, err := newRequest(q)
	if err != nil {
		return nil, err
	}
	req.searchers = searchers
	answer, err := answerPage(ctx, searchers, req)
	if err != nil {
		return nil, err
	}
	// The rest of the question may still find what the caller means, as a weak match.
	canRelax := req.isRanked() && len(req.parsed.Identifiers) > 0 && len(req.parsed.Words) > 0
	if len(answer.Results) > 0 || q.Cursor != "" || !canRelax {
		return answer, nil
	}
	req.from.relaxed = true
	relaxed, err := answerPage(ctx, searchers, req)
	if err != nil || len(relaxed.Results) == 0 {
		return answer, err
	}
	relaxed.Explanation = answer.Explanation + ", so these results match only the rest of the query"
	return relaxed, nil
}

func newRequest(q Query) (_ *request, err error) {
	req := &request{Query: q.withDefaults()}
	if err := cmp.Or(req.checkOptions(), req.CheckLimit()); err != nil {
		return nil, err
	}
	req.parsed, err = req.parse()
	if err != nil {
		return nil, err
	}
	req.from, err = req.position()
	return req, err
}

func beginEach(ctx context.Context, searchers []*Searcher, req *request) (runs []*run, _ error) {
	for _, s := range searchers {
		r, err := s.begin(ctx, req)
		if err != nil {
			return nil, err
		}
		runs = append(runs, r)
	}
	return runs, nil
}

func answerPage(ctx context.Context, searchers []*Searcher, req *request) (*Answer, error) {
	runs, err := beginEach(ctx, searchers, req)
	if err != nil {
		return nil, err
	}
	groups, err := nextGroups(ctx, runs, req, req.Limit+1) // One more tells whether there is a next page.
	if err != nil {
		return nil, err
	}
	page := groups[:min(len(groups), req.Limit)]
	answer := &Answer{StartCursor: req.from.cursor()}
	answer.Results, err = present(ctx, runs, page, req.from)
	if err != nil {
		return nil, err
	}
	if len(groups) > len(page) {
		answer.NextCursor = positionPast(req.from, page).cursor()
	}
	return answer, answer.describe(ctx, runs, page)
}

// nextGroups returns up to n groups from the request's position on: the ranked ones, and then those by date.
func nextGroups(ctx context.Context, runs []*run, req *request, n int) ([]group, error) {
	var ranked []group
	room := max(minRanked, req.Limit) - len(req.from.shown)
	if req.isRanked() && room > 0 {
		for _, r := range runs {
			groups, err := r.rankedGroups(ctx, min(n, room))
			if err != nil {
				return nil, err
			}
			ranked = merge(ranked, groups, outranks)
		}
		ranked = ranked[:min(len(ranked), n, room)]
	}
	if len(ranked) == n {
		return ranked, nil
	}

	var listed []group
	from := positionPast(req.from, ranked)
	for _, r := range runs {
		if r.hasFewPassing() && len(ranked) < room { // All that match were ranked.
			continue
		}
		groups, err := r.listedGroups(ctx, from, n-len(ranked))
		if err != nil {
			return nil, err
		}
		listed = merge(listed, groups, func(a, b group) bool { return req.compareByDate(a.listedAt, b.listedAt) < 0 })
	}
	return slices.Concat(ranked, listed[:min(len(listed), n-len(ranked))]), nil
}

func outranks(a, b group) bool { return a.hits[0].score > b.hits[0].score }

func positionPast(from position, groups []group) position {
	for _, g := range groups {
		from = from.past(g)
	}
	return from
}

// merge interleaves two lists and keeps the order within each. That of ranked groups is not by
// score alone, and sorting would undo [diversify].
func merge(a, b []group, precedes func(x, y group) bool) []group {
	merged := make([]group, 0, len(a)+len(b))
	for len(a) > 0 && len(b) > 0 {
		if precedes(b[0], a[0]) {
			merged = append(merged, b[0])
			b = b[1:]
		} else {
			merged = append(merged, a[0])
			a = a[1:]
		}
	}
	return append(append(merged, a...), b...)
}
