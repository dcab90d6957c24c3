package memory_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/embed/embedder"
	"github.com/skein/skein/internal/ops/check"
	"github.com/skein/skein/internal/query/lookup"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/testkit/graphtest"
)

// A meter counts the memories that are read and written.
type meter struct {
	store.Collection
	read, written int
}

func (m *meter) Update(ctx context.Context, plan store.Plan) error {
	return m.Collection.Update(ctx, func(ctx context.Context, r store.Reader) (*model.Changeset, error) {
		changes, err := plan(ctx, meteredReader{r, m})
		if err == nil {
			m.written += len(changes.Memories)
		}
		return changes, err
	})
}

func (m *meter) Records(ctx context.Context, q store.RecordQuery) ([]model.Record, error) {
	return meteredReader{m.Collection, m}.Records(ctx, q)
}

// metered makes the fixture's memories pass through a meter from now on.
func (f *fixture) metered() *meter {
	m := &meter{Collection: f.c}
	f.Store = memory.NewStore(m, func(context.Context) (embedder.Embedder, error) {
		return nil, errors.New("no model")
	})
	return m
}

type meteredReader struct {
	store.Reader
	meter *meter
}

func (r meteredReader) Records(ctx context.Context, q store.RecordQuery) ([]model.Record, error) {
	records, err := r.Reader.Records(ctx, q)
	if q.Kind == model.MemoryRecord {
		r.meter.read += len(records)
	}
	return records, err
}

func TestAWriteTouchesOnlyItsOwnFact(t *testing.T) {
	db := sqlite(t)
	f := newFixture(t, db, nil)
	f.rememberAll(admin, many(200, func(n int) memory.Input { return memory.Input{Text: fmt.Sprint(n), Key: fmt.Sprint(n / 2)} }))
	m := f.metered()
	f.remember(admin, memory.Input{Text: "new", Key: "7"})
	if m.read != 2 || m.written != 2 {
		t.Errorf("it read %d memories and wrote %d; want the fact's two values, and the new one with the one it replaces",
			m.read, m.written)
	}
}

// A recall with a limit scores only what the index offers, and must ask for more where those are stale.
func TestALimitedRecallEqualsTheStartOfAFullOne(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, db graphtest.Store) {
		f := newFixture(t, db, nil)
		f.rememberAll(admin, many(400, func(n int) memory.Input {
			in := memory.Input{Text: fmt.Sprint("glaze ", n), Observed: day(1).Add(time.Duration(n) * time.Minute)}
			switch {
			case n < 3:
				in.Text += " cobalt"
				in.Metadata = map[string]string{"kind": "blue"}
			case n >= 340:
				in.Text += " cobalt oxide"
				in.Expires = day(2)
			case n >= 280:
				in.Text += " cobalt oxide"
				in.Key = "recipe"
			}
			return in
		}))
		for _, q := range []memory.Query{
			{},
			{Past: true},
			{AsOf: day(1).Add(time.Hour)},
			{Text: "cobalt oxide"},
			{Text: "17"},
			{Text: "absent"},
			{Key: "recipe"},
			{Text: "glaze", Metadata: map[string]string{"kind": "blue"}},
		} {
			all, _ := f.recall(admin, q)
			texts := strings.Split(all, " | ")
			q.Limit = 4
			f.expect(admin, q, strings.Join(texts[:min(len(texts), q.Limit)], " | "))
		}
	})
}

// A later page asks for a longer answer and skips its start, so the start must stay the same.
func TestMemoriesOfOneDateArePagedInOneOrder(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, db graphtest.Store) {
		f := newFixture(t, db, nil)
		f.rememberAll(admin, many(210, func(n int) memory.Input {
			return memory.Input{Text: fmt.Sprint("glaze ", n), Observed: day(1)}
		}))
		m := f.metered()
		for _, text := range []string{"", "glaze"} {
			m.read = 0
			page, _ := f.recall(admin, memory.Query{Text: text, Limit: 6})
			if m.read > 12 {
				t.Errorf("a recall of %q read %d memories for an answer of 6", text, m.read)
			}
			for _, limit := range []int{30, 210} {
				longer, _ := f.recall(admin, memory.Query{Text: text, Limit: limit})
				if !strings.HasPrefix(longer, page+" | ") {
					t.Errorf("the first %d for %q start with %.80q, not with %q", limit, text, longer, page)
				}
			}
		}
	})
}

func TestCheckFindsAnIndexThatIsOutOfStep(t *testing.T) {
	for fault, damage := range map[string]func(model.MemoryNode) *model.Changeset{
		"it is missing from the index": func(n model.MemoryNode) *model.Changeset {
			return &model.Changeset{DropMemories: []model.ID{n.ID}}
		},
		"the index has 1 memories, and there are 0": func(n model.MemoryNode) *model.Changeset {
			return &model.Changeset{Records: []model.Record{{Kind: model.MemoryRecord, Key: n.ID.String()}}}
		},
		"another status": func(n model.MemoryNode) *model.Changeset {
			n.Entry.Facets = slices.DeleteFunc(n.Entry.Facets, func(facet string) bool { return facet == "current" })
			return &model.Changeset{Memories: []model.MemoryNode{n}}
		},
		"other words": func(n model.MemoryNode) *model.Changeset {
			n.Entry.Terms = nil
			return &model.Changeset{Memories: []model.MemoryNode{n}}
		},
	} {
		f := newFixture(t, sqlite(t), nil)
		id := f.remember(admin, fact("$299", 1)).ID
		f.apply(damage(f.expectIndexOfFullReplay().Nodes()[id]))
		faults, err := check.Collection(t.Context(), f.c, func(int) {})
		if err != nil || !strings.Contains(strings.Join(faults, "\n"), fault) {
			t.Errorf("the check gives %q, %v; want %q", faults, err, fault)
		}
	}
}

func (f fixture) apply(changes *model.Changeset) {
	f.t.Helper()
	f.must(f.c.Update(f.t.Context(), func(context.Context, store.Reader) (*model.Changeset, error) { return changes, nil }))
}

// The store keeps such bytes as U+FFFD, so the index would name a value that the record does not have.
func TestMetadataMustBeUTF8(t *testing.T) {
	f := newFixture(t, sqlite(t), nil)
	id := f.remember(admin, fact("$299", 1)).ID.String()
	for _, metadata := range []map[string]string{{"caf\xe9": "open"}, {"place": "caf\xe9"}} {
		_, err := f.Remember(t.Context(), admin, memory.Input{Text: "It is open.", Metadata: metadata}, lookup.Stored)
		refused(t, usererr.Invalid, err)
		_, err = f.Update(t.Context(), admin, id, memory.Change{Metadata: metadata})
		refused(t, usererr.Invalid, err)
	}
}
