package storetest

import (
	"context"
	"slices"
	"strings"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

// furnish gives a collection one of everything, under the same keys and terms each time.
func (f *fixture) furnish() {
	f.Helper()
	root := f.draft("a", "one")
	reply := f.reply("b", "a", "one")
	root.Parent = f.id("absent")
	reply.TwinOf = root.ID
	root.Content.People = []model.Participant{f.person(model.Sent, "ada@example.com", "Ada")}
	f.apply(&model.Changeset{
		Writes: []model.Write{root, reply}, Threads: threadsOf(root, reply),
		Placeholders: []model.Placeholder{{ID: root.Parent, MessageID: "absent"}},
		Records:      []model.Record{{Kind: model.RejectRecord, Key: "k", Value: []byte(f.c.Name())}},
		Embedding:    &narrow, Vectors: []model.Vector{f.vector("a", "one", narrow, 0)},
	})
}

// furnished checks that a collection holds what furnish gave it, and no more.
func (f *fixture) furnished() {
	f.Helper()
	f.equal("stats", f.stats(),
		store.Stats{Messages: 2, Threads: 1, ReplyEdges: 1, Placeholders: 1, People: 1, Chunks: 2, Pending: 1, Rejects: 1})
	f.equal("counts", f.count(9, "one"), []int{2})
	f.equal("backlog", ask(f, f.c.Backlog, 9), []store.Pending{pending(f.draft("b", "one"), 0)})
	f.equal("records", ask(f, f.c.Records, store.RecordQuery{Kind: model.RejectRecord, Keys: []string{"k"}, Scan: true}),
		[]model.Record{{Kind: model.RejectRecord, Key: "k", Value: []byte(f.c.Name())}})
	f.holdsSet("page", f.listed(store.Page{Limit: 9}), "a", "b")
	f.holdsSet("thread", f.selected(store.Selection{Threads: []model.ID{f.thread("a")}}), "a", "b")
	f.holdsSet("match by terms", f.matched(store.MatchQuery{Terms: []string{"one"}, Limit: 9}), "a", "b")
	f.holds("match by vector", f.matched(store.MatchQuery{Vector: direction(narrow, 0), Limit: 9}), "a")
}

func testForeignReads(f *fixture) {
	other := f.neighbour()
	other.furnish()
	testUnwritten(f)
	f.furnish()
	f.furnished()
	f.equal("state", f.state(), store.State{Revision: 1, Messages: 2, Embedding: narrow, Pending: 1})

	ids := other.ids("a", "b")
	threads := []model.ID{other.thread("a")}
	foreign := store.Selection{IDs: ids, TwinsOf: ids, Threads: threads}
	f.holds("selection", f.selected(foreign))
	f.holds("evidence",
		f.evidenced(store.EvidenceQuery{Messages: ids, Threads: threads, PerThread: 9, Vector: direction(narrow, 0)}))
	f.equal("threads", len(ask(f, f.c.Threads, threads)), 0)
	f.check(f.c.Update(f.Context(), func(ctx context.Context, r store.Reader) (*model.Changeset, error) {
		messages, err := r.Messages(ctx, foreign)
		f.equal("messages in a plan", len(messages), 0)
		return &model.Changeset{}, err
	}))
}

func testForeignWrites(f *fixture) {
	other := f.neighbour()
	other.furnish()
	f.furnish()
	for _, cs := range []*model.Changeset{
		{Vectors: []model.Vector{other.vector("b", "one", narrow, 0)}},
		{Moves: []model.Move{{ID: other.id("b"), Placement: model.Placement{Thread: f.thread("a")}}}},
		{DropThreads: []model.ID{other.thread("a")}},
		{DropPlaceholders: other.ids("absent")},
	} {
		_ = f.try(cs) // A back end may ignore these or refuse them.
	}
	f.furnished()
	f.apply(&model.Changeset{Records: []model.Record{{Kind: model.RejectRecord, Key: "k"}}})
	other.furnished()
}

func testCollectionNames(f *fixture) {
	var all []*fixture
	for _, suffix := range []string{"", "s", "S", "-eu", " the", "@b.c", "/reject", "'\"`*", "合同", strings.Repeat("x", 200)} {
		c := newFixture(f.T, f.backend, f.c.Name()+suffix)
		c.furnish()
		all = append(all, c)
	}
	for _, c := range all {
		c.furnished()
	}
	// A stop word or a pattern cannot be made unique, so these are never written.
	for _, name := range []string{"the", "a@b.c", "*", "%", f.c.Name()[:9]} {
		testUnwritten(newFixture(f.T, f.backend, name))
	}
}

func testSmallBesideLarge(f *fixture) {
	keys := numbered(0, 20)
	large := f.neighbour()
	large.addCrowd()
	f.apply(&model.Changeset{Embedding: &narrow})
	f.addOutliers(keys)

	f.holdsSet("match by terms", f.matched(store.MatchQuery{Terms: []string{"shared"}, Limit: 20}), keys...)
	f.holds("match by vector", f.matched(store.MatchQuery{Vector: direction(narrow, 0), Limit: 20}), keys...)
	f.holds("page", f.listed(store.Page{Limit: 20}), keys...)
	f.equal("counts", f.count(100, "shared"), []int{20})
	f.equal("the large one's counts", large.count(2*crowdSize, "shared"), []int{crowdSize})

	// The small one's messages lie nearest to this vector.
	matches := large.matched(store.MatchQuery{Vector: direction(narrow, 90), Limit: 20})
	f.equal("the large one's own matches", len(large.selected(store.Selection{IDs: matches})), 20)
}

func testNarrow(f *fixture) {
	hidden := f.draft("hidden", "roof\nsecret")
	shown := f.reply("shown", "hidden", "roof")
	shown.Facets = []string{"party:bob"}
	shown.Date = day(2)
	f.add(hidden, shown)
	v := store.Narrow(f.c, "party:bob")

	found := ask(f, v.Messages, store.Selection{IDs: f.ids("hidden"), Threads: []model.ID{hidden.Thread}})
	f.holds("messages", each(found, messageID), "shown")
	f.equal("whether the parent shows", found[0].ParentStored, false)
	f.holds("list", each(ask(f, v.List, store.Page{Limit: 1}), messageID), "shown")
	f.equal("threads", ask(f, v.Threads, []model.ID{hidden.Thread}),
		[]model.Thread{{ID: hidden.Thread, Subject: shown.Subject, Count: 1, Latest: day(2)}})
	f.equal("matches", ask(f, v.Match, store.MatchQuery{Terms: []string{"secret"}, Limit: 9}), []store.Match(nil))
	f.equal("evidence", len(ask(f, v.Evidence,
		store.EvidenceQuery{Messages: f.ids("hidden"), Threads: []model.ID{hidden.Thread}, PerThread: 9})), 1)

	counts, err := v.CountTerms(f.Context(), []string{"roof", "secret"}, 9, store.Filter{})
	f.check(err)
	f.equal("term counts", counts, []int{1, 0})
	state, err := v.State(f.Context())
	f.check(err)
	f.equal("state", state, store.State{Messages: 1, Pending: 1})
}

func testRecordPages(f *fixture) {
	records := []model.Record{
		{Kind: model.AuditRecord, Key: "b/0", Value: []byte("x")},
		{Kind: model.CursorRecord, Key: "a/0", Value: []byte("x")},
	}
	for _, key := range numbered(100, 550) {
		records = append(records, model.Record{Kind: model.AuditRecord, Key: "a/" + key, Value: []byte(key)})
	}
	f.check(store.Put(f.Context(), f.c, records...))
	var got []model.Record
	for record, err := range store.EachRecord(f.Context(), f.c, model.AuditRecord, "a/") {
		f.check(err)
		got = append(got, record)
	}
	f.equal("records", got, records[2:])
}

func testCollections(f *fixture) {
	handle := store.NewHandle(f.backend)
	unwritten := f.neighbour()
	f.furnish()
	unwritten.apply(&model.Changeset{})
	// Deleting an absent record writes the collection, and leaves nothing in it.
	f.check(store.Put(f.Context(), handle.System(), model.Record{Kind: model.RunRecord, Key: RandomName()}))

	names, err := handle.Collections(f.Context())
	f.check(err)
	listed := func(c store.Collection) bool { return slices.Contains(names, c.Name()) }
	f.equal("written, unwritten and system", each([]store.Collection{f.c, unwritten.c, handle.System()}, listed),
		[]bool{true, false, false})

	f.check(handle.Scrub(f.Context()))
	f.furnished()
}
