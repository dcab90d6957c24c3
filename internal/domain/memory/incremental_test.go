package memory_test

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/query/lookup"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/testkit/graphtest"
)

// After each step of a random history, the index, the answers and the change feed agree with a replay of everything.
func TestIncrementalEqualsFullReplay(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, db graphtest.Store) {
		graphtest.CheckProperty(t, 40, 1, func(t *rapid.T) {
			h := &history{fixture: newFixture(t, db, nil), draw: t, followed: map[model.ID]string{}}
			h.c.Add(graphtest.Mail("m1", "one"), mailFrom("ben", "m2", 2, "two"), mailFrom("eve", "m3", 3, "three"))
			h.messages = h.c.All()
			steps := []func(){
				h.write, h.write, h.write, h.write, h.write, h.extract, h.consolidate, h.change, h.hold, h.release, h.release,
				h.forget, h.retract, h.rollBack, h.holdSource, h.removeSource,
			}
			h.remember(admin, fact("first", 1))
			h.compare()
			for range 30 {
				steps[rapid.IntRange(0, len(steps)*100-1).Draw(t, "step")%len(steps)]()
				h.compare()
			}
			h.c.Shape() // It fails if `skein check` would.
		})
	})
}

var agents = []memory.Agent{admin, agent("ada"), boundTo("u1")}

// A history is a collection to which random things happen.
type history struct {
	fixture
	draw     *rapid.T
	messages []*model.Message
	// ids are those of all memories that were ever written, in that order.
	ids []model.ID
	// followed has each memory's status as a reader of the feed knows it, after the change numbered seq.
	followed map[model.ID]string
	seq      int64
	// records are the memories as they were after the step before.
	records map[model.ID]memory.Record
}

func oneOf[T any](h *history, choices ...T) T {
	return rapid.SampledFrom(choices).Draw(h.draw, "choice")
}

func (h *history) sometimes() bool   { return oneOf(h, false, false, true) }
func (h *history) text() string      { return oneOf(h, "red", "green", "blue", "Red.") }
func (h *history) memory() model.ID  { return oneOf(h, h.ids...) }
func (h *history) message() model.ID { return oneOf(h, h.messages...).ID }

// mayRefuse accepts the refusal of a step that names what is gone, or is not its agent's to take.
func (h *history) mayRefuse(_ any, err error) {
	if _, refusal := errors.AsType[*usererr.Error](err); !refusal {
		h.must(err)
	}
}

func (h *history) input(by memory.Agent) memory.Input {
	in := memory.Input{
		Text:      h.text(),
		Key:       oneOf(h, "colour", "shade", ""),
		Observed:  day(oneOf(h, 1, 2, 3, 4, 5)),
		Authority: oneOf(h, model.Normal, model.Casual, model.Approved),
		Expires:   oneOf(h, time.Time{}, time.Time{}, day(4)),
		User:      oneOf(h, "", "", "", "u1", "u2"),
		Starts:    oneOf(h, time.Time{}, time.Time{}, time.Time{}, day(3), farAhead),
	}
	if h.sometimes() {
		in.Visibility = "agent"
	} else {
		in.Pinned = by.Admin && in.User == "" && h.sometimes()
	}
	if h.sometimes() {
		in.Sources = append(in.Sources, h.message().String())
	}
	if h.sometimes() {
		in.Sources = append(in.Sources, h.memory().String())
	}
	if h.sometimes() {
		in.Supersedes = []string{h.memory().String()}
	}
	return in
}

func (h *history) write() {
	by := oneOf(h, agents...)
	inputs := []memory.Input{h.input(by)}
	if h.sometimes() {
		inputs = append(inputs, h.input(by))
	}
	h.mayRefuse(h.RememberAll(h.t.Context(), by, inputs, lookup.Stored))
}

func (h *history) extract() {
	m := oneOf(h, h.messages...)
	in := h.input(extractor)
	quotes := []memory.Quote{{m.ID, m.OwnText}}
	h.drawAll("run", memory.Drawn{Text: in.Text, Key: in.Key, User: in.User, Starts: in.Starts, Quotes: quotes})
}

func (h *history) consolidate() {
	_, err := h.Consolidate(h.t.Context(), extractor, "run", h.ids)
	h.must(err)
}

func (h *history) change() {
	c := memory.Change{Text: h.text(), Metadata: map[string]string{"tone": h.text()}, Expires: new(oneOf(h, time.Time{}, day(3)))}
	h.mayRefuse(h.Update(h.t.Context(), oneOf(h, agents...), h.memory().String(), c))
}

func (h *history) hold() {
	_, err := h.Hold(h.t.Context(), admin, []model.ID{h.memory()}, &model.Hold{Level: oneOf(h, model.Review, model.Quarantine)})
	h.must(err)
}

func (h *history) release() {
	_, err := h.Release(h.t.Context(), admin, []model.ID{h.memory(), h.memory()})
	h.must(err)
}

func (h *history) retract() {
	h.mayRefuse(h.Retract(h.t.Context(), oneOf(h, agents...), h.memory().String()))
}

func (h *history) forget() {
	by := oneOf(h, agents...)
	id := h.memory()
	h.edit(func(e *memory.Edit) { e.ForgetAs(by, []model.ID{id}) })
}

func (h *history) rollBack() {
	writer := oneOf(h, agents...).Writer
	h.edit(func(e *memory.Edit) { e.RollBack(func(s model.Stamp) bool { return s.Writer == writer }) })
}

func (h *history) holdSource() {
	held := map[model.ID]bool{h.message(): !h.sometimes()}
	h.edit(func(e *memory.Edit) { e.SetHeld(held) })
}

func (h *history) removeSource() {
	id := h.message()
	remove := oneOf(h, (*memory.Edit).Forget, (*memory.Edit).Expire)
	h.edit(func(e *memory.Edit) { remove(e, []model.ID{id}) })
}

func (f fixture) edit(change func(*memory.Edit)) {
	f.must(f.c.Update(f.t.Context(), func(ctx context.Context, r store.Reader) (*model.Changeset, error) {
		e := memory.BeginEdit(ctx, r)
		change(e)
		changes := &model.Changeset{}
		_, err := e.Plan(changes)
		return changes, err
	}))
}

func (h *history) compare() {
	full := h.expectIndexOfFullReplay()
	h.compareFeed(full.Nodes())
	for _, by := range agents {
		for _, asOf := range []time.Time{{}, day(3)} {
			found, err := h.Recall(h.t.Context(), by, memory.Query{AsOf: asOf, Limit: 100})
			h.must(err)
			current := slices.DeleteFunc(found.Memories, func(m memory.Memory) bool { return m.Status == memory.Upcoming })
			if got, want := idsOf(current), full.Current(by, false, asOf); !sameSet(got, want) {
				h.t.Fatalf("as of %v, %s recalls %v, and a full replay gives %v", asOf, by.Name, got, want)
			}
		}
		count, err := h.Count(h.t.Context(), by)
		h.must(err)
		if want := len(full.Current(by, true, time.Time{})); count != want {
			h.t.Fatalf("%s counts %d memories, and a full replay gives %d", by.Name, count, want)
		}
	}
}

func (f fixture) expectIndexOfFullReplay() memory.FullReplay {
	f.t.Helper()
	full, err := memory.ReplayAll(f.t.Context(), f.c)
	f.must(err)
	nodes := full.Nodes()
	indexed, err := f.c.Memories(f.t.Context(), store.Filter{}, 0)
	f.must(err)
	if !sameSet(indexed, slices.Collect(maps.Keys(nodes))) {
		f.t.Fatalf("the index has other memories than the records: %d and %d", len(indexed), len(nodes))
	}
	entries, err := f.c.MemoryEntries(f.t.Context(), indexed)
	f.must(err)
	for id, node := range nodes {
		if !reflect.DeepEqual(entries[id], node.Entry) {
			f.t.Fatalf("the index has %+v, and a full replay gives %+v", entries[id], node.Entry)
		}
	}
	return full
}

// compareFeed expects one change for each memory whose record or status differs from the step before, and no other.
func (h *history) compareFeed(nodes map[model.ID]model.MemoryNode) {
	stored, err := memory.Read(h.t.Context(), h.c, slices.Collect(maps.Keys(nodes)))
	h.must(err)
	records := map[model.ID]memory.Record{}
	want := map[model.ID]model.Change{}
	for _, r := range stored {
		records[r.ID()] = r
		status := nodes[r.ID()].Status
		if !r.Equal(h.records[r.ID()]) || status != h.followed[r.ID()] {
			want[r.ID()] = model.MemoryChange(r.ID(), status)
		}
	}
	for id := range h.records {
		if _, kept := records[id]; !kept {
			want[id] = model.Change{Type: model.MemoryRemoved, ID: id}
		}
	}
	h.records = records

	entries, err := store.FeedEntries(h.t.Context(), h.c, h.seq, 100)
	h.must(err)
	for _, entry := range entries {
		h.seq = entry.End().Seq
		for _, change := range entry.Changes {
			if change.Type == model.MessageAdded {
				continue
			}
			change.WasShared = false // The service's tests check who hears of a change.
			if !reflect.DeepEqual(change, want[change.ID]) {
				h.t.Fatalf("the feed has %+v, want %+v", change, want[change.ID])
			}
			delete(want, change.ID)
			h.followed[change.ID] = change.Status
			if !slices.Contains(h.ids, change.ID) {
				h.ids = append(h.ids, change.ID)
			}
		}
	}
	if len(want) > 0 {
		h.t.Fatalf("the feed lacks %+v", want)
	}
}

func idsOf(memories []memory.Memory) []model.ID {
	ids := make([]model.ID, len(memories))
	for i, m := range memories {
		ids[i] = m.ID
	}
	return ids
}

func sameSet(a, b []model.ID) bool {
	return slices.Equal(slices.SortedFunc(slices.Values(a), model.CompareIDs),
		slices.SortedFunc(slices.Values(b), model.CompareIDs))
}
