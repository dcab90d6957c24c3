package storetest

import (
	"slices"
	"strings"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

var memoryModel = model.Embedding{Model: "memories", Dimensions: 4}

// memory returns a node whose terms are the words of its text.
func (f *fixture) memory(key, text string, date int, facets ...string) model.MemoryNode {
	return model.MemoryNode{ID: f.id(key), Text: text, Entry: model.MemoryEntry{
		Date: day(date), Terms: slices.Sorted(strings.FieldsSeq(text)), Facets: slices.Sorted(slices.Values(facets)),
		Chunk: model.ChunkID(f.id(key), text), ChunkText: text,
	}}
}

func (f *fixture) remember(nodes ...model.MemoryNode) {
	f.Helper()
	f.apply(&model.Changeset{Memories: nodes})
}

func (f *fixture) memories(filter store.Filter, limit int) []model.ID {
	f.Helper()
	ids, err := f.c.Memories(f.Context(), filter, limit)
	f.check(err)
	return ids
}

func (f *fixture) memoryTally(filter store.Filter, terms ...string) store.MemoryTally {
	f.Helper()
	tally, err := f.c.TallyMemories(f.Context(), terms, filter)
	f.check(err)
	return tally
}

func (f *fixture) matchedMemories(q store.MemoryQuery) []model.ID {
	f.Helper()
	return ask(f, f.c.MatchMemories, q)
}

// weighing gives the first term half of the weight, the second a quarter, and so on.
func weighing(terms ...string) []store.WeightedTerm {
	weighted := make([]store.WeightedTerm, len(terms))
	for i, term := range terms {
		weighted[i] = store.WeightedTerm{Term: term, Weight: 1 / float64(int(2)<<i)}
	}
	return weighted
}

func memoryVector(m model.MemoryNode, degrees float64) model.Vector {
	return model.Vector{Chunk: m.Entry.Chunk, Values: direction(memoryModel, degrees)}
}

func with(facets ...string) store.Filter { return store.Filter{With: facets} }

func testMemoryEntries(f *fixture) {
	first := f.memory("a", "kiln 窯", 1, "current", `odd:"\*+-(é)`)
	f.remember(first, f.memory("b", "", 2))
	f.equal("entries", ask(f, f.c.MemoryEntries, f.ids("a", "absent")), map[model.ID]model.MemoryEntry{first.ID: first.Entry})
	f.holds("by an odd facet", f.memories(with(`odd:"\*+-(é)`), 0), "a")
	f.holds("by a term, as a facet", f.memories(with("kiln"), 0))

	second := f.memory("a", "glaze", 3, "superseded")
	f.remember(second)
	f.equal("replaced", ask(f, f.c.MemoryEntries, f.ids("a"))[first.ID], second.Entry)
	f.holds("by the former facet", f.memories(with("current"), 0))
	f.equal("tally", f.memoryTally(store.Filter{}, "kiln", "glaze"),
		store.MemoryTally{Memories: 2, Pending: 2, Holders: []int{0, 1}})

	f.apply(&model.Changeset{DropMemories: f.ids("a", "absent")})
	f.holds("after a drop", f.memories(store.Filter{}, 0), "b")
	f.equal("state", f.state(), store.State{Revision: 3, Memories: 1, Pending: 1, PendingMemories: 1})
}

func testMemoryFilters(f *fixture) {
	nodes := []model.MemoryNode{
		f.memory("a", "x", 1, "red", "round"), f.memory("b", "x", 3, "red"),
		f.memory("c", "x", 2, "blue", "round"),
	}
	for _, key := range numbered(0, 1200) {
		nodes = append(nodes, f.memory(key, "x", 5, "crowd"))
	}
	f.remember(append(nodes, f.memory("latest", "x", 6, "crowd"))...)
	for _, test := range []struct {
		filter store.Filter
		want   []string
	}{
		{with("red"), []string{"b", "a"}},
		{with("red", "round"), []string{"a"}},
		{store.Filter{Without: []string{"crowd", "blue"}}, []string{"b", "a"}},
		{store.Filter{Any: [][]string{{"red", "blue"}, {"round", "absent"}}}, []string{"c", "a"}},
		{store.Filter{Any: [][]string{append(numbered(1, store.MaxMemoryFacets), "blue")}}, []string{"c"}},
		{store.Filter{Any: [][]string{{}}}, nil},
	} {
		f.holds("listed", f.memories(test.filter, 2), test.want...)
		f.holdsSet("matched",
			f.matchedMemories(store.MemoryQuery{Terms: weighing("x"), Filter: test.filter, Limit: 2}), test.want...)
		n := len(test.want)
		f.equal("tally", f.memoryTally(test.filter, "x"), store.MemoryTally{Memories: n, Pending: n, Holders: []int{n}})
	}
	f.holds("the latest of many", f.memories(with("crowd"), 1), "latest")
	f.equal("the number listed", len(f.memories(with("crowd"), 0)), 1201)
	f.equal("a tally of many", f.memoryTally(store.Filter{Without: []string{"red"}}).Memories, 1202)
}

func testMemoryTerms(f *fixture) {
	nodes := []model.MemoryNode{
		f.memory("both", "common rare", 1), f.memory("rare", "other rare", 1),
		f.memory("none", "other word", 1),
	}
	for _, key := range numbered(0, 20) {
		nodes = append(nodes, f.memory(key, "common word", 2))
	}
	f.remember(nodes...)
	match := func(limit int) []model.ID {
		return f.matchedMemories(store.MemoryQuery{Terms: weighing("rare", "common", "absent"), Limit: limit})
	}
	f.holdsSet("the best", match(1), "both")
	f.holdsSet("the best two", match(2), "both", "rare")
	f.equal("the number among ties", len(match(5)), 5)
	f.equal("the number of all", len(match(100)), 22)
}

func testMemoryVectors(f *fixture) {
	changes := &model.Changeset{Embedding: &memoryModel, Memories: []model.MemoryNode{f.memory("pending", "x", 1, "few")}}
	add := func(key string, degrees float64, facet string) {
		m := f.memory(key, "x", 1, facet)
		changes.Memories = append(changes.Memories, m)
		changes.Vectors = append(changes.Vectors, memoryVector(m, degrees))
	}
	add("near", 100, "few")
	add("middle", 140, "few")
	add("far", 200, "few")
	f.apply(changes)
	match := func(degrees float64, filter store.Filter, limit int) []model.ID {
		return f.matchedMemories(store.MemoryQuery{Vector: direction(memoryModel, degrees), Filter: filter, Limit: limit})
	}
	f.holdsSet("the nearest", match(110, store.Filter{}, 2), "near", "middle")

	changes = &model.Changeset{}
	for i, key := range numbered(0, 600) {
		add(key, 5+float64(i)/20, "crowd")
	}
	f.apply(changes)
	inCrowd := match(10, store.Filter{}, 5)
	f.equal("the number nearest in a crowd", len(inCrowd), 5)
	for _, id := range f.ids("near", "middle", "far") {
		f.equal("whether a far one is among them", slices.Contains(inCrowd, id), false)
	}
	f.holdsSet("behind a crowd", match(10, with("few"), 2), "near", "middle")
	f.holdsSet("all with a vector", match(10, with("few"), 9), "near", "middle", "far")

	f.apply(&model.Changeset{DropMemories: f.ids("near"), Memories: []model.MemoryNode{f.memory("middle", "reworded", 1, "few")}})
	f.holdsSet("after a drop and an edit", match(10, with("few"), 9), "far")
}

func testMemoryScores(f *fixture) {
	changes := &model.Changeset{Embedding: &memoryModel, Memories: []model.MemoryNode{f.memory("pending", "red round", 1)}}
	add := func(key, text string, degrees float64) {
		m := f.memory(key, text, 1)
		changes.Memories = append(changes.Memories, m)
		changes.Vectors = append(changes.Vectors, memoryVector(m, degrees))
	}
	add("best", "red", 30)          // 0.5 + 0.87
	add("near", "round", 5)         // 0.25 + 1
	add("wordy", "red round", 75)   // 0.75 + 0.26
	add("opposite", "redder", 170)  // no term
	add("wordless", "square", 0)    // no term
	add("worst", "red square", 120) // 0.5 - 0.5
	f.apply(changes)
	order := []string{"best", "near", "wordy", "pending", "worst"}
	for limit := 1; limit <= len(order)+1; limit++ {
		q := store.MemoryQuery{Terms: weighing("red", "round"), Vector: direction(memoryModel, 0), Limit: limit}
		f.holdsSet("the best", f.matchedMemories(q), order[:min(limit, len(order))]...)
	}
}

func testMemoryBacklog(f *fixture) {
	mail := f.draft("mail", "live\nold")
	mail.Content.Chunks[0].Priority = model.MemoryPriority - 1
	mail.Content.Chunks[1].Priority = model.MemoryPriority + 1
	f.add(mail)
	m := f.memory("a", "kiln", 1, "current")
	f.remember(m)
	waiting := store.Pending{Chunk: m.Entry.Chunk, Memory: m.ID, Text: "kiln"}
	f.equal("backlog", ask(f, f.c.Backlog, 9), []store.Pending{pending(mail, 0), waiting, pending(mail, 1)})
	f.equal("its front", ask(f, f.c.Backlog, 2), []store.Pending{pending(mail, 0), waiting})

	f.apply(&model.Changeset{
		Embedding: &memoryModel,
		Vectors:   []model.Vector{memoryVector(m, 0), {Chunk: mail.Content.Chunks[0].ID}},
	})
	f.remember(f.memory("a", "kiln", 2, "superseded"))
	f.equal("backlog after a change of facets", ask(f, f.c.Backlog, 9), []store.Pending{pending(mail, 1)})
	f.equal("vectors", ask(f, f.c.Vectors, []model.ID{m.Entry.Chunk}), []model.Vector{memoryVector(m, 0)})

	f.drop("mail")
	f.apply(&model.Changeset{Embedding: &model.Embedding{Model: "next", Dimensions: 2}})
	f.equal("backlog after a new embedding", ask(f, f.c.Backlog, 9), []store.Pending{waiting})
	backlogged, err := f.backend.Backlogged(f.Context())
	f.check(err)
	f.equal("whether it is backlogged", slices.Contains(backlogged, f.c.Name()), true)

	f.apply(&model.Changeset{Vectors: []model.Vector{{Chunk: m.Entry.Chunk}}})
	f.equal("pending after a refusal", f.state().Pending, 0)
	f.holds("matches after a refusal", f.matchedMemories(store.MemoryQuery{Vector: []float32{1, 0}, Limit: 9}))
}

func testMemoriesApart(f *fixture) {
	f.add(f.draft("mail", "kiln"))
	before := f.stats()
	m := f.memory("a", "kiln", 1)
	f.apply(&model.Changeset{
		Embedding: &memoryModel, Memories: []model.MemoryNode{m, f.memory("b", "kiln", 1)},
		Vectors: []model.Vector{memoryVector(m, 0)},
	})
	f.equal("stats", f.stats(), before)
	f.equal("tally", f.tally(store.Filter{}), [2]int{1, 1})
	f.equal("count", f.count(9, "kiln"), []int{1})
	f.holds("by term", f.matched(store.MatchQuery{Terms: []string{"kiln"}, Limit: 9}), "mail")
	f.holds("by vector", f.matched(store.MatchQuery{Vector: direction(memoryModel, 0), Limit: 9}))
}

func testForeignMemories(f *fixture) {
	other := f.neighbour()
	theirs := other.memory("a", "kiln", 1, "red")
	marker := model.JSONRecord(model.RejectRecord, other.c.Name(), 1)
	other.apply(&model.Changeset{
		Embedding: &memoryModel, Memories: []model.MemoryNode{theirs},
		Vectors: []model.Vector{memoryVector(theirs, 0)}, Records: []model.Record{marker},
	})
	for _, write := range []*model.Changeset{{}, {Embedding: &memoryModel, DropMemories: []model.ID{theirs.ID}}} {
		f.apply(write)
		f.holds("listed", f.memories(with("red"), 0))
		f.equal("tally", f.memoryTally(store.Filter{}, "kiln"), store.MemoryTally{Holders: []int{0}})
		f.holds("by term", f.matchedMemories(store.MemoryQuery{Terms: weighing("kiln"), Limit: 9}))
		f.holds("by vector", f.matchedMemories(store.MemoryQuery{Vector: direction(memoryModel, 0), Limit: 9}))
		f.equal("entries", len(ask(f, f.c.MemoryEntries, []model.ID{theirs.ID})), 0)
		f.equal("vectors", len(ask(f, f.c.Vectors, []model.ID{theirs.Entry.Chunk})), 0)
	}
	other.holds("theirs", other.memories(with("red"), 0), "a")
	holders, err := f.backend.CollectionsWith(f.Context(), marker.Kind, marker.Key)
	f.check(err)
	f.equal("the collections with a record", holders, []string{other.c.Name()})
}
