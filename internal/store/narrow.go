package store

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/skein/skein/internal/base/model"
)

// Narrow returns the view of c in which only the messages with a facet exist. The
// facet goes into every query, so the others take no part in limits or counts.
func Narrow(c Collection, facet string) View {
	only := Filter{With: []string{facet}}
	return NarrowBy(c, only, only)
}

// NarrowBy is [Narrow] for the messages that meet a filter's conditions on facets. parts are one or more
// filters with only With and Without, which divide those same messages among them. The largest comes first.
func NarrowBy(c Collection, facets Filter, parts ...Filter) View { return narrowed{c, facets, parts} }

// narrowed does not embed its collection: a method added to View must be narrowed
// here before the program compiles.
type narrowed struct {
	whole  Collection
	facets Filter
	parts  []Filter
}

func (n narrowed) within(f Filter) Filter { return withFacets(f, n.facets) }

// withFacets returns f with another filter's conditions on facets too.
func withFacets(f, other Filter) Filter {
	f.With = slices.Concat(f.With, other.With)
	f.Without = slices.Concat(f.Without, other.Without)
	f.Any = slices.Concat(f.Any, other.Any)
	return f
}

func (n narrowed) Name() string { return n.whole.Name() }

func (n narrowed) State(ctx context.Context) (State, error) {
	whole, err := n.whole.State(ctx)
	if err != nil {
		return State{}, err
	}
	state := State{Embedding: whole.Embedding}
	state.Messages, state.Pending, err = n.whole.Tally(ctx, n.within(Filter{}))
	return state, err
}

// Records has none: they belong to no message.
func (narrowed) Records(context.Context, RecordQuery) ([]model.Record, error) { return nil, nil }

// Memories has none either.
func (narrowed) Memories(context.Context, Filter, int) ([]model.ID, error) { return nil, nil }

// Holders is only for a transaction, and a view has none.
func (narrowed) Holders(context.Context, []string, []model.ID) ([]model.ID, error) {
	return nil, errors.ErrUnsupported
}

func (n narrowed) Messages(ctx context.Context, q Selection) ([]*model.Message, error) {
	q.Filter = n.within(q.Filter)
	messages, err := n.whole.Messages(ctx, q)
	if err != nil {
		return nil, err
	}
	return messages, n.hideParents(ctx, messages)
}

func (n narrowed) List(ctx context.Context, p Page) ([]*model.Message, error) {
	p.Filter = n.within(p.Filter)
	messages, err := n.whole.List(ctx, p)
	if err != nil {
		return nil, err
	}
	return messages, n.hideParents(ctx, messages)
}

func (n narrowed) Entries(ctx context.Context, f Filter, most int) ([]Entry, error) {
	return n.whole.Entries(ctx, n.within(f), most)
}

// hideParents makes a parent outside the view look like one that never arrived.
func (n narrowed) hideParents(ctx context.Context, messages []*model.Message) error {
	visible := model.ByID(messages)
	unsure := Selection{Filter: n.within(Filter{})}
	for _, m := range messages {
		if m.ParentStored && visible[m.Parent] == nil {
			unsure.IDs = append(unsure.IDs, m.Parent)
		}
	}
	if len(unsure.IDs) == 0 {
		return nil
	}
	parents, err := n.whole.Messages(ctx, unsure)
	if err != nil {
		return err
	}
	for _, parent := range parents {
		visible[parent.ID] = parent
	}
	for _, m := range messages {
		m.ParentStored = m.ParentStored && visible[m.Parent] != nil
		m.Inferred = m.Inferred && m.ParentStored
	}
	return nil
}

// Threads sums up the messages in view, since the stored subject and count may be
// of others.
func (n narrowed) Threads(ctx context.Context, ids []model.ID) ([]model.Thread, error) {
	messages, err := n.whole.Messages(ctx, Selection{Threads: ids, Filter: n.within(Filter{})})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(messages, model.OpeningFirst)
	threads := map[model.ID]model.Thread{}
	for _, m := range messages {
		t, seen := threads[m.Thread]
		if !seen {
			t = model.Thread{ID: m.Thread, Subject: m.Title()}
		}
		t.Count++
		if m.Date.After(t.Latest) {
			t.Latest = m.Date
		}
		threads[m.Thread] = t
	}
	return slices.Collect(maps.Values(threads)), nil
}

func (n narrowed) CountTerms(ctx context.Context, terms []string, most int, f Filter) ([]int, error) {
	return n.whole.CountTerms(ctx, terms, most, n.within(f))
}

func (n narrowed) Match(ctx context.Context, q MatchQuery) ([]Match, error) {
	q.Filter = n.within(q.Filter)
	return n.whole.Match(ctx, q)
}

func (n narrowed) Evidence(ctx context.Context, q EvidenceQuery) ([]Evidence, error) {
	q.Filter = n.within(q.Filter)
	return n.whole.Evidence(ctx, q)
}

func (n narrowed) People(ctx context.Context, q PeopleQuery) ([]Presence, error) {
	q.Filter = n.within(q.Filter)
	return n.whole.People(ctx, q)
}
