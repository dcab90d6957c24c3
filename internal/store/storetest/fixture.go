package storetest

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

// RandomName returns the name of a collection that no store has.
func RandomName() string { return "t" + strings.ToLower(rand.Text()) }

// A fixture is one collection under test. Its methods end the test on an error.
type fixture struct {
	*testing.T
	backend store.Backend
	c       store.Collection
	ns      model.Namespace
}

func newFixture(t *testing.T, backend store.Backend, name string) *fixture {
	f := &fixture{T: t, backend: backend, c: backend.Collection(name), ns: model.NamespaceOf(name)}
	t.Cleanup(func() {
		faults, err := f.c.Inspect(context.WithoutCancel(t.Context()))
		if err != nil || len(faults) > 0 {
			t.Errorf("Inspect of %q = %q, %v", name, faults, err)
		}
	})
	return f
}

// neighbour returns another collection of the same store.
func (f *fixture) neighbour() *fixture { return newFixture(f.T, f.backend, RandomName()) }

func (f *fixture) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) equal(what string, got, want any) {
	f.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		f.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// holds checks that got are the ids of the messages under keys, in that order.
func (f *fixture) holds(what string, got []model.ID, keys ...string) {
	f.Helper()
	if !slices.Equal(got, f.ids(keys...)) {
		f.Errorf("%s = %v, want those of %q: %v", what, got, keys, f.ids(keys...))
	}
}

// holdsSet is holds in any order.
func (f *fixture) holdsSet(what string, got []model.ID, keys ...string) {
	f.Helper()
	keys = slices.SortedFunc(slices.Values(keys), func(a, b string) int { return model.CompareIDs(f.id(a), f.id(b)) })
	f.holds(what, slices.SortedFunc(slices.Values(got), model.CompareIDs), keys...)
}

func (f *fixture) try(cs *model.Changeset) error {
	return f.c.Update(f.Context(), func(context.Context, store.Reader) (*model.Changeset, error) { return cs, nil })
}

func (f *fixture) apply(cs *model.Changeset) {
	f.Helper()
	f.check(f.try(cs))
}

// add writes messages that make up whole threads.
func (f *fixture) add(writes ...model.Write) {
	f.Helper()
	f.apply(&model.Changeset{Writes: writes, Threads: threadsOf(writes...)})
}

// ask calls a query method of a collection and returns its answer.
func ask[Q, A any](f *fixture, method func(context.Context, Q) (A, error), q Q) A {
	f.Helper()
	answer, err := method(f.Context(), q)
	f.check(err)
	return answer
}

func (f *fixture) state() store.State {
	f.Helper()
	state, err := f.c.State(f.Context())
	f.check(err)
	return state
}

func (f *fixture) stats() store.Stats {
	f.Helper()
	stats, err := f.c.Stats(f.Context())
	f.check(err)
	return stats
}

// tally returns the counts of messages and of pending chunks.
func (f *fixture) tally(filter store.Filter) [2]int {
	f.Helper()
	messages, pending, err := f.c.Tally(f.Context(), filter)
	f.check(err)
	return [2]int{messages, pending}
}

func (f *fixture) count(most int, terms ...string) []int {
	f.Helper()
	counts, err := f.c.CountTerms(f.Context(), terms, most, store.Filter{})
	f.check(err)
	return counts
}

// get returns a message with its body.
func (f *fixture) get(id model.ID) *model.Message {
	f.Helper()
	found := ask(f, f.c.Messages, store.Selection{IDs: []model.ID{id}, Bodies: true})
	if len(found) != 1 {
		f.Fatalf("found %d messages under %s, want 1", len(found), id)
	}
	return found[0]
}

func (f *fixture) selected(q store.Selection) []model.ID {
	f.Helper()
	return each(ask(f, f.c.Messages, q), messageID)
}

func (f *fixture) listed(p store.Page) []model.ID {
	f.Helper()
	return each(ask(f, f.c.List, p), messageID)
}

func (f *fixture) matched(q store.MatchQuery) []model.ID {
	f.Helper()
	return each(ask(f, f.c.Match, q), func(m store.Match) model.ID { return m.Message })
}

func (f *fixture) evidenced(q store.EvidenceQuery) []model.ID {
	f.Helper()
	return each(ask(f, f.c.Evidence, q), func(e store.Evidence) model.ID { return e.Message })
}

func messageID(m *model.Message) model.ID { return m.ID }

func each[A, B any](in []A, convert func(A) B) []B {
	out := make([]B, len(in))
	for i, a := range in {
		out[i] = convert(a)
	}
	return out
}
