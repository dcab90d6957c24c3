package service

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/text/index"
)

// bccPageSize is how many messages are read at once to find those with a hidden Bcc.
const bccPageSize = 500

// withoutOthersBcc is a narrowed view in which a message has no Bcc but the key's own party.
//
// The store's facets do not tell Bcc from To, so a filter such as to:carol would give her
// away. The store therefore gets a looser filter, and the exact one is applied here.
//
// It does not embed its view: a method added to View must be dealt with here before the program compiles.
type withoutOthersBcc struct {
	view store.View
	// party is an address, a chat id, or a domain behind "@".
	party string
}

func (v withoutOthersBcc) Name() string { return v.view.Name() }

func (v withoutOthersBcc) State(ctx context.Context) (store.State, error) { return v.view.State(ctx) }

func (v withoutOthersBcc) Records(ctx context.Context, q store.RecordQuery) ([]model.Record, error) {
	return v.view.Records(ctx, q)
}

func (v withoutOthersBcc) Memories(ctx context.Context, f store.Filter, limit int) ([]model.ID, error) {
	return v.view.Memories(ctx, f, limit)
}

func (v withoutOthersBcc) Holders(ctx context.Context, terms []string, except []model.ID) ([]model.ID, error) {
	return v.view.Holders(ctx, terms, except)
}

func (v withoutOthersBcc) Threads(ctx context.Context, ids []model.ID) ([]model.Thread, error) {
	return v.view.Threads(ctx, ids)
}

// No finding comes of a Bcc, so Entities, Mentions and Tasks have nothing to hide.

func (v withoutOthersBcc) Entities(ctx context.Context, q store.EntityQuery) ([]store.EntityPresence, error) {
	return v.view.Entities(ctx, q)
}

func (v withoutOthersBcc) Mentions(ctx context.Context, q store.MentionQuery) ([]store.Mentioned, error) {
	return v.view.Mentions(ctx, q)
}

func (v withoutOthersBcc) Tasks(ctx context.Context, q store.TaskQuery) ([]store.DatedTask, error) {
	return v.view.Tasks(ctx, q)
}

// CountTerms leaves out the conditions on recipients. Its counts only weigh the words of a question.
func (v withoutOthersBcc) CountTerms(ctx context.Context, terms []string, most int, f store.Filter) ([]int, error) {
	f.With = withoutRecipients(f.With)
	f.Any = slices.DeleteFunc(slices.Clone(f.Any), func(set []string) bool { return slices.ContainsFunc(set, isRecipientFacet) })
	return v.view.CountTerms(ctx, terms, most, loosen(f))
}

func (v withoutOthersBcc) Messages(ctx context.Context, q store.Selection) ([]*model.Message, error) {
	exact := q.Filter
	q.Filter = loosen(exact)
	messages, err := v.view.Messages(ctx, q)
	if err != nil {
		return nil, err
	}
	return v.passing(messages, exact), nil
}

func (v withoutOthersBcc) List(ctx context.Context, p store.Page) ([]*model.Message, error) {
	exact := p.Filter
	p.Filter = loosen(exact)
	var found []*model.Message
	for page, err := range store.Pages(ctx, v.view, p) {
		if err != nil {
			return nil, err
		}
		found = append(found, v.passing(page, exact)...)
		if len(found) >= p.Limit {
			break
		}
	}
	return first(found, p.Limit), nil
}

func (v withoutOthersBcc) Entries(ctx context.Context, f store.Filter, most int) ([]store.Entry, error) {
	if !namesRecipients(f) {
		return v.view.Entries(ctx, f, most)
	}
	entries, err := v.view.Entries(ctx, loosen(f), 0)
	if err != nil {
		return nil, err
	}
	entries, err = keepPassing(ctx, v, entries, f, func(e store.Entry) model.ID { return e.Message })
	if err != nil {
		return nil, err
	}
	return first(entries, cmp.Or(most, len(entries))), nil
}

// Match asks for more until enough pass, so that those which fail take up no room under the limit.
func (v withoutOthersBcc) Match(ctx context.Context, q store.MatchQuery) ([]store.Match, error) {
	if !namesRecipients(q.Filter) {
		return v.view.Match(ctx, q)
	}
	loose := q
	loose.Filter = loosen(q.Filter)
	for offered := 0; ; loose.Limit *= 4 {
		matches, err := v.view.Match(ctx, loose)
		if err != nil {
			return nil, err
		}
		passed, err := keepPassing(ctx, v, matches, q.Filter, func(m store.Match) model.ID { return m.Message })
		if err != nil {
			return nil, err
		}
		if len(passed) >= q.Limit || len(passed) == len(matches) || len(matches) == offered {
			return first(passed, q.Limit), nil
		}
		offered = len(matches)
	}
}

func (v withoutOthersBcc) Evidence(ctx context.Context, q store.EvidenceQuery) ([]store.Evidence, error) {
	exact := q.Filter
	q.Filter = loosen(exact)
	evidence, err := v.view.Evidence(ctx, q)
	if err != nil || !namesRecipients(exact) {
		return evidence, err
	}
	return keepPassing(ctx, v, evidence, exact, func(e store.Evidence) model.ID { return e.Message })
}

// People counts the people of each message itself, since the store's counts include every Bcc.
func (v withoutOthersBcc) People(ctx context.Context, q store.PeopleQuery) ([]store.Presence, error) {
	ns := model.NamespaceOf(v.Name())
	byID := map[model.ID]*store.Presence{}
	for page, err := range store.Pages(ctx, v, store.Page{Filter: q.Filter, Limit: bccPageSize}) {
		if err != nil {
			return nil, err
		}
		for _, m := range page {
			countPeople(byID, m.Participants(ns))
		}
	}
	var people []store.Presence
	for id, p := range byID {
		if len(q.IDs) == 0 || slices.Contains(q.IDs, id) {
			people = append(people, *p)
		}
	}
	slices.SortFunc(people, func(a, b store.Presence) int {
		return cmp.Or(cmp.Compare(b.Messages, a.Messages), model.CompareIDs(a.ID, b.ID))
	})
	return first(people, cmp.Or(q.Limit, len(people))), nil
}

// countPeople adds one message's participants to their counts.
func countPeople(byID map[model.ID]*store.Presence, participants []model.Participant) {
	counted := map[model.ID]bool{}
	for _, p := range participants {
		if byID[p.ID] == nil {
			byID[p.ID] = &store.Presence{Person: model.Person{ID: p.ID, Address: model.Address{Address: p.Address.Address}}}
		}
		if !counted[p.ID] {
			counted[p.ID] = true
			byID[p.ID].Messages++
		}
		if p.Role == model.Sent {
			byID[p.ID].Sent++
		}
	}
}

// passing takes other people's Bcc from each message, and returns those that then pass f.
func (v withoutOthersBcc) passing(messages []*model.Message, f store.Filter) []*model.Message {
	mustCheck := namesRecipients(f)
	var passed []*model.Message
	for _, m := range messages {
		m.Bcc = slices.DeleteFunc(m.Bcc, func(a model.Address) bool { return !v.isOwn(a) })
		if !mustCheck || hasFacets(index.Facets(m), f) {
			passed = append(passed, m)
		}
	}
	return passed
}

func (v withoutOthersBcc) isOwn(a model.Address) bool {
	if strings.HasPrefix(v.party, "@") {
		return strings.HasSuffix(a.Address, v.party)
	}
	return a.Address == v.party
}

// keepPassing returns the items whose messages pass f.
func keepPassing[T any](ctx context.Context, v store.View, items []T, f store.Filter, idOf func(T) model.ID) ([]T, error) {
	selection := store.Selection{Filter: f}
	for _, item := range items {
		selection.IDs = append(selection.IDs, idOf(item))
	}
	messages, err := v.Messages(ctx, selection)
	if err != nil {
		return nil, err
	}
	passed := model.ByID(messages)
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return passed[idOf(item)] == nil }), nil
}

// isRecipientFacet reports whether a Bcc can give a message the facet.
func isRecipientFacet(facet string) bool {
	return strings.HasPrefix(facet, "to:") || strings.HasPrefix(facet, "party:")
}

func withoutRecipients(facets []string) []string {
	return slices.DeleteFunc(slices.Clone(facets), isRecipientFacet)
}

func namesRecipients(f store.Filter) bool {
	return slices.ContainsFunc(slices.Concat(f.With, f.Without, slices.Concat(f.Any...)), isRecipientFacet)
}

// loosen returns a filter that fails no message for its Bcc.
func loosen(f store.Filter) store.Filter {
	f.Without = withoutRecipients(f.Without)
	return f
}

// hasFacets reports whether a message with these facets meets f's conditions on facets.
func hasFacets(facets []string, f store.Filter) bool {
	has := func(facet string) bool { return slices.Contains(facets, facet) }
	for _, facet := range f.With {
		if !has(facet) {
			return false
		}
	}
	for _, set := range f.Any {
		if !slices.ContainsFunc(set, has) {
			return false
		}
	}
	return !slices.ContainsFunc(f.Without, has)
}
