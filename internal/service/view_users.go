package service

import (
	"context"
	"slices"
	"sync"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/text/index"
)

// narrow returns the view of the messages that have some facets, and are shared or belong to one of some users.
func narrow(c store.Collection, users []string, with ...string) store.View {
	shared := store.Filter{With: with, Without: []string{index.ForUser}}
	if len(users) == 0 {
		return store.NarrowBy(c, shared, shared)
	}
	parts := []store.Filter{shared}
	for _, user := range users {
		parts = append(parts, store.Filter{With: append([]string{index.UserFacet(user)}, with...)})
	}
	return store.NarrowBy(c, store.Filter{With: with, Any: [][]string{index.VisibleTo(users)}}, parts...)
}

// hasUsersMessages reports whether any message of a collection is a user's own. It costs one look-up of a term.
func hasUsersMessages(ctx context.Context, c store.Collection) (bool, error) {
	counts, err := c.CountTerms(ctx, []string{index.ForUserTerm}, 1, store.Filter{})
	if err != nil {
		return false, err
	}
	return counts[0] > 0, nil
}

// narrowToUsers returns the view of what is shared, or belongs to one of some users.
func narrowToUsers(c store.Collection, users []string) store.View {
	return withAllMail{View: narrow(c, users), whole: c}
}

// withAllMail is a narrowed view that lacks only conversations. So it keeps what a view of one
// party's mail must hide: the records, such as people's links and the vocabulary, and people's names.
type withAllMail struct {
	store.View
	whole store.Collection
}

func (v withAllMail) Records(ctx context.Context, q store.RecordQuery) ([]model.Record, error) {
	return v.whole.Records(ctx, q)
}

// People takes the names from the whole collection. The turns of a conversation give nobody a name.
func (v withAllMail) People(ctx context.Context, q store.PeopleQuery) ([]store.Presence, error) {
	found, err := v.View.People(ctx, q)
	if err != nil || len(found) == 0 || !q.Filter.IsZero() {
		return found, err
	}
	named, err := v.whole.People(ctx, store.PeopleQuery{IDs: q.IDs})
	if err != nil {
		return nil, err
	}
	names := make(map[model.ID]string, len(named))
	for _, p := range named {
		names[p.ID] = p.Name
	}
	for i, p := range found {
		found[i].Name = names[p.ID]
	}
	return found, nil
}

// withoutOtherUsers is the view of [narrowToUsers] for one request. A filter makes every query slower, and
// most collections have no conversations. So its first read finds out whether there is anything to hide.
//
// It does not embed a view: a method added to View must be dealt with here before the program compiles.
type withoutOtherUsers struct {
	whole store.Collection
	users []string

	mu sync.Mutex
	// chosen is whole or the narrowed view, from the first read on.
	chosen store.View
}

func (v *withoutOtherUsers) choose(ctx context.Context) (store.View, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.chosen != nil {
		return v.chosen, nil
	}
	hasAny, err := hasUsersMessages(ctx, v.whole)
	if err != nil {
		return nil, err
	}
	v.chosen = v.whole
	if hasAny {
		v.chosen = narrowToUsers(v.whole, v.users)
	}
	return v.chosen, nil
}

// readChosen calls a method of the chosen view.
func readChosen[Query, Answer any](
	ctx context.Context, v *withoutOtherUsers, read func(store.View, context.Context, Query) (Answer, error), q Query,
) (none Answer, _ error) {
	view, err := v.choose(ctx)
	if err != nil {
		return none, err
	}
	return read(view, ctx, q)
}

// dropOthers covers the collection's first conversation, if that arrives after the view has chosen.
// A wait for changes and an outgoing webhook keep their view for long.
func (v *withoutOtherUsers) dropOthers(messages []*model.Message, err error) ([]*model.Message, error) {
	if err != nil {
		return nil, err
	}
	isOthers := func(m *model.Message) bool { return m.User != "" && !slices.Contains(v.users, m.User) }
	return slices.DeleteFunc(messages, isOthers), nil
}

func (v *withoutOtherUsers) Name() string { return v.whole.Name() }

func (v *withoutOtherUsers) Records(ctx context.Context, q store.RecordQuery) ([]model.Record, error) {
	return v.whole.Records(ctx, q)
}

func (v *withoutOtherUsers) Messages(ctx context.Context, q store.Selection) ([]*model.Message, error) {
	return v.dropOthers(readChosen(ctx, v, store.View.Messages, q))
}

func (v *withoutOtherUsers) List(ctx context.Context, p store.Page) ([]*model.Message, error) {
	return v.dropOthers(readChosen(ctx, v, store.View.List, p))
}

func (v *withoutOtherUsers) Threads(ctx context.Context, ids []model.ID) ([]model.Thread, error) {
	return readChosen(ctx, v, store.View.Threads, ids)
}

func (v *withoutOtherUsers) Match(ctx context.Context, q store.MatchQuery) ([]store.Match, error) {
	return readChosen(ctx, v, store.View.Match, q)
}

func (v *withoutOtherUsers) Evidence(ctx context.Context, q store.EvidenceQuery) ([]store.Evidence, error) {
	return readChosen(ctx, v, store.View.Evidence, q)
}

func (v *withoutOtherUsers) People(ctx context.Context, q store.PeopleQuery) ([]store.Presence, error) {
	return readChosen(ctx, v, store.View.People, q)
}

func (v *withoutOtherUsers) Entities(ctx context.Context, q store.EntityQuery) ([]store.EntityPresence, error) {
	return readChosen(ctx, v, store.View.Entities, q)
}

func (v *withoutOtherUsers) Mentions(ctx context.Context, q store.MentionQuery) ([]store.Mentioned, error) {
	return readChosen(ctx, v, store.View.Mentions, q)
}

func (v *withoutOtherUsers) Tasks(ctx context.Context, q store.TaskQuery) ([]store.DatedTask, error) {
	return readChosen(ctx, v, store.View.Tasks, q)
}

func (v *withoutOtherUsers) State(ctx context.Context) (store.State, error) {
	view, err := v.choose(ctx)
	if err != nil {
		return store.State{}, err
	}
	return view.State(ctx)
}

func (v *withoutOtherUsers) Entries(ctx context.Context, f store.Filter, most int) ([]store.Entry, error) {
	view, err := v.choose(ctx)
	if err != nil {
		return nil, err
	}
	return view.Entries(ctx, f, most)
}

func (v *withoutOtherUsers) CountTerms(ctx context.Context, terms []string, most int, f store.Filter) ([]int, error) {
	view, err := v.choose(ctx)
	if err != nil {
		return nil, err
	}
	return view.CountTerms(ctx, terms, most, f)
}

// Memories has none, as in any narrowed view. They are read through [Session.memoriesOf].
func (v *withoutOtherUsers) Memories(ctx context.Context, f store.Filter, limit int) ([]model.ID, error) {
	return narrowToUsers(v.whole, v.users).Memories(ctx, f, limit)
}

func (v *withoutOtherUsers) Holders(ctx context.Context, terms []string, except []model.ID) ([]model.ID, error) {
	return narrowToUsers(v.whole, v.users).Holders(ctx, terms, except)
}
