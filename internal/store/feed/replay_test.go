package feed_test

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/heldstore"
	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/ops/transfer"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/feed"
	"github.com/skein/skein/internal/testkit/governtest"
	"github.com/skein/skein/internal/testkit/graphtest"
)

// content is what the feed must be able to tell of a collection.
type content struct {
	// Threads holds the thread of each message in the graph, and Texts its text when it was last looked up.
	Threads  map[model.ID]model.ID
	Texts    map[model.ID]string
	Held     map[model.ID]bool
	Memories map[model.ID]string
}

func newContent() content {
	return content{map[model.ID]model.ID{}, map[model.ID]string{}, map[model.ID]bool{}, map[model.ID]string{}}
}

func describe(m *model.Message) string {
	return fmt.Sprint(m.Text, m.Parent, m.ParentStored, m.Labels())
}

func contentOf(t graphtest.T, c governtest.Collection) content {
	now := newContent()
	for _, m := range c.All() {
		now.Threads[m.ID] = m.Thread
		now.Texts[m.ID] = describe(m)
	}
	for m, err := range heldstore.All(t.Context(), c) {
		must(t, err)
		now.Held[m.ID] = true
	}
	for id, m := range c.AllMemories() {
		now.Memories[id] = string(m.Status)
	}
	return now
}

// A replica knows a collection only through its feed.
type replica struct {
	content
	cursor feed.Cursor
	// strict says that it has seen every change, so each must fit what it has.
	strict bool
}

// readPage reports whether there were any changes.
func (r *replica) readPage(t graphtest.T, c governtest.Collection, limit int) bool {
	page, err := feed.Read(t.Context(), c, r.cursor, limit)
	must(t, err)
	if len(page.Changes) > limit || page.Next == "" {
		t.Fatalf("a page of at most %d is %+v", limit, page)
	}
	now := contentOf(t, c)
	for _, change := range page.Changes {
		if r.strict && !r.fits(change.Change) {
			t.Fatalf("%+v does not fit %+v", change, r.content)
		}
		r.apply(change.Change, now)
	}
	r.cursor = page.Next
	return len(page.Changes) > 0
}

func (r *replica) fits(c model.Change) bool {
	thread, inGraph := r.Threads[c.ID]
	_, isMemory := r.Memories[c.ID]
	switch c.Type {
	case model.MessageAdded:
		return !inGraph
	case model.MessageChanged:
		return inGraph && c.Thread == thread
	case model.MessageMoved:
		return inGraph && c.FormerThread == thread && c.Thread != thread
	case model.MessageHeld:
		return !r.Held[c.ID] && c.FormerThread == thread
	case model.MessageRemoved:
		return (inGraph || r.Held[c.ID]) && c.FormerThread == thread
	case model.MemoryRemoved:
		return isMemory
	}
	return (c.Type == model.MemorySuperseded) == (c.Status == "superseded")
}

// apply takes threads and statuses from the change, and looks up only what that does not hold.
func (r *replica) apply(c model.Change, now content) {
	delete(r.Threads, c.ID)
	delete(r.Texts, c.ID)
	delete(r.Held, c.ID)
	delete(r.Memories, c.ID)
	switch c.Type {
	case model.MessageAdded, model.MessageChanged, model.MessageMoved:
		r.Threads[c.ID] = c.Thread
		r.Texts[c.ID] = now.Texts[c.ID]
	case model.MessageHeld:
		r.Held[c.ID] = true
	case model.MemoryWritten, model.MemorySuperseded:
		r.Memories[c.ID] = cmp.Or(c.Status, now.Memories[c.ID])
	}
}

func (r *replica) mustEqual(t graphtest.T, c governtest.Collection) {
	t.Helper()
	for r.readPage(t, c, 50) {
	}
	want := contentOf(t, c)
	if !r.strict { // A listing leaves out the held messages.
		maps.DeleteFunc(want.Held, func(id model.ID, _ bool) bool { return !r.Held[id] })
	}
	if diff := gocmp.Diff(want, r.content); diff != "" {
		t.Fatalf("the replay differs (-stored +replayed):\n%s", diff)
	}
}

// A writer makes random writes. It picks items by their Message-IDs or in the order of writing, since ids differ between runs.
type writer struct {
	*rapid.T
	c        governtest.Collection
	memories []model.ID
}

func (w *writer) number(below int) int { return rapid.IntRange(0, below-1).Draw(w.T, "n") }

func (w *writer) mail() connectors.Message {
	n := w.number(7)
	var references []string
	for range w.number(3) {
		references = append(references, fmt.Sprint("m", w.number(7)))
	}
	texts := []string{"We will order %d walnut desks in spring.", "Send %d invoices to the other account today."}
	m := graphtest.Mail(fmt.Sprint("m", n), fmt.Sprintf(texts[w.number(5)/4], n), references...)
	m.Sighting.Labels = []string{fmt.Sprint("label", w.number(2))}
	if w.number(6) == 5 {
		m.Verdict = "spam"
	}
	return m
}

func (w *writer) pick(messages []*model.Message, do func(id string)) {
	slices.SortFunc(messages, model.Chronological)
	if len(messages) > 0 {
		do(messages[w.number(len(messages))].ID.String())
	}
}

func (w *writer) held() (held []*model.Message) {
	for m, err := range heldstore.All(w.Context(), w.c) {
		must(w, err)
		held = append(held, m)
	}
	return held
}

func (w *writer) pickMemory(do func(id string), statuses ...memory.Status) {
	all := w.c.AllMemories()
	ids := slices.DeleteFunc(slices.Clone(w.memories), func(id model.ID) bool { return !slices.Contains(statuses, all[id].Status) })
	if len(ids) > 0 {
		do(ids[w.number(len(ids))].String())
	}
}

func (w *writer) remember(sources ...string) {
	in := memory.Input{Text: fmt.Sprintf("Desks cost %d00.", w.number(4)), Subject: "desks", Key: fmt.Sprint("price", w.number(2)), Sources: sources}
	w.memories = append(w.memories, w.c.Remember(in))
}

func (w *writer) write() {
	forgetMessage := func(id string) { w.c.Forget("message", id) }
	actions := []func(){
		func() { w.c.Add(w.mail(), w.mail(), w.mail()) },
		func() { w.c.Add(w.mail()) },
		func() { w.pick(w.c.All(), func(id string) { w.remember(id) }) },
		func() { w.pick(w.c.All(), w.c.Hold) },
		func() { w.remember() },
		func() { w.pick(w.held(), w.c.Release) },
		func() { w.pick(w.c.All(), forgetMessage) },
		func() { w.pick(w.held(), forgetMessage) },
		func() { w.pickMemory(func(id string) { w.c.Forget("memory", id) }, memory.Current, memory.Superseded) },
		func() {
			w.c.Add(graphtest.Line(fmt.Sprint(w.number(3)), w.number(60), fmt.Sprint("Lunch at ", w.number(3))))
		},
		func() {
			w.c.Commit(connectors.Batch{Deleted: []connectors.Deletion{{Kind: connectors.Chat, ID: fmt.Sprint(w.number(3))}}})
		},
	}
	actions[w.number(len(actions))]()
}

// Three replicas follow random writes: one from the beginning, one that starts late on a
// feed without its first entry, and one on a copy of the collection in another store.
func TestReplayingTheFeedGivesTheCollection(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		other := graphtest.Open(t, filepath.Join(t.TempDir(), "copy.db"))
		graphtest.CheckProperty(t, 15, 2, func(t *rapid.T) {
			c := governtest.NewCollection(t, s)
			w := &writer{T: t, c: c}
			whole := &replica{content: newContent(), strict: true}
			late := &replica{content: newContent()}
			copied := &replica{content: newContent(), strict: true}
			copyOver := func() {
				_, err := (&transfer.Transfer{From: c.Handle(), To: (*store.Handle)(other.Store), Collection: c.Name()}).Copy(t.Context())
				must(t, err)
				copied.mustEqual(t, c.In(other))
			}

			c.Add(w.mail(), w.mail())
			for range 10 {
				w.write()
				whole.mustEqual(t, c)
			}
			copyOver()
			dropFirstEntry(t, c)
			for range 10 {
				late.readPage(t, c, 1+w.number(3))
				w.write()
				whole.readPage(t, c, 1+w.number(3))
			}
			whole.mustEqual(t, c)
			late.mustEqual(t, c)
			copyOver()
		})
	})
}

func dropFirstEntry(t graphtest.T, c store.Collection) {
	first, err := c.Records(t.Context(), store.RecordQuery{Kind: model.FeedRecord, Scan: true, Limit: 1})
	must(t, err)
	must(t, store.Put(t.Context(), c, model.Record{Kind: model.FeedRecord, Key: first[0].Key}))
}

func must(t graphtest.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}
