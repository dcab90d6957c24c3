package store

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/skein/skein/internal/base/model"
)

// A query of findings takes no choice among facets. So a narrowed view asks once for each of its parts,
// and merges the answers.

func (n narrowed) Mentions(ctx context.Context, q MentionQuery) ([]Mentioned, error) {
	var all []Mentioned
	asked := q.Within
	for _, part := range n.parts {
		q.Within = withFacets(asked, part)
		found, err := n.whole.Mentions(ctx, q)
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	slices.SortFunc(all, func(a, b Mentioned) int {
		return cmp.Or(b.Date.Compare(a.Date), model.CompareIDs(b.Message, a.Message), model.CompareIDs(a.Entity.ID, b.Entity.ID))
	})
	return limited(all, q.Limit), nil
}

func (n narrowed) Tasks(ctx context.Context, q TaskQuery) ([]DatedTask, error) {
	var all []DatedTask
	asked := q.Within
	for _, part := range n.parts {
		q.Within = withFacets(asked, part)
		found, err := n.whole.Tasks(ctx, q)
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	slices.SortFunc(all, func(a, b DatedTask) int { return cmp.Or(b.Date.Compare(a.Date), model.CompareIDs(b.ID, a.ID)) })
	return limited(all, q.Limit), nil
}

// Entities reads all entities of the small parts. Of the first part it needs only those, and its own best.
func (n narrowed) Entities(ctx context.Context, q EntityQuery) ([]EntityPresence, error) {
	totals := entityTotals{}
	for _, part := range n.parts[1:] {
		unlimited := EntityQuery{IDs: q.IDs, Kind: q.Kind, Contains: q.Contains, Within: withFacets(q.Within, part)}
		found, err := n.whole.Entities(ctx, unlimited)
		if err != nil {
			return nil, err
		}
		totals.add(found)
	}
	q.Within = withFacets(q.Within, n.parts[0])
	best, err := n.whole.Entities(ctx, q)
	if err != nil || len(totals) == 0 {
		return best, err
	}
	best = slices.DeleteFunc(best, func(e EntityPresence) bool { return totals[e.ID] != nil })
	inBoth, err := n.whole.Entities(ctx, EntityQuery{IDs: slices.Collect(maps.Keys(totals)), Within: q.Within})
	if err != nil {
		return nil, err
	}
	totals.add(inBoth)
	for _, e := range totals {
		if e.Messages >= q.MinMessages {
			best = append(best, *e)
		}
	}
	slices.SortFunc(best, func(a, b EntityPresence) int {
		return cmp.Or(cmp.Compare(b.Threads, a.Threads), cmp.Compare(b.Messages, a.Messages), model.CompareIDs(a.ID, b.ID))
	})
	return limited(best, q.Limit), nil
}

// entityTotals adds up each entity's counts. A thread with messages in two parts counts twice.
type entityTotals map[model.ID]*EntityPresence

func (t entityTotals) add(found []EntityPresence) {
	for _, e := range found {
		total := t[e.ID]
		if total == nil {
			t[e.ID] = &e
			continue
		}
		total.Messages += e.Messages
		total.Threads += e.Threads
		if e.Latest.After(total.Latest) {
			total.Latest = e.Latest
		}
	}
}

// limited returns the start of a list, or all of it for a limit of 0.
func limited[T any](list []T, limit int) []T { return list[:min(len(list), cmp.Or(limit, len(list)))] }
