package storetest

import (
	"math"
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

func pending(w model.Write, chunk int) store.Pending {
	c := w.Content.Chunks[chunk]
	return store.Pending{Chunk: c.ID, Message: w.ID, Span: c.Span}
}

// nearest checks the chunk of a message that lies nearest to direction(e, 0).
func (f *fixture) nearest(key string, e model.Embedding, span model.Span, degrees float64) {
	f.Helper()
	got := f.evidence(key, direction(e, 0))
	cosine := math.Cos(degrees * math.Pi / 180)
	if !got.Embedded || got.Nearest != span || math.Abs(got.Cosine-cosine) > 0.01 {
		f.Errorf("evidence of %q = %+v, want span %v at cosine %.3f", key, got, span, cosine)
	}
}

func testBacklog(f *fixture) {
	a := f.draft("a", "one\ntwo")
	b := f.draft("b", "three\nfour")
	a.Content.Chunks[0].Priority = 10
	a.Content.Chunks[1].Priority = 2
	b.Content.Chunks[1].Priority = 1 << 30
	f.add(a, b)
	all := []store.Pending{pending(b, 0), pending(a, 1), pending(a, 0), pending(b, 1)}
	f.equal("backlog", ask(f, f.c.Backlog, 9), all)
	f.equal("its head", ask(f, f.c.Backlog, 2), all[:2])

	f.apply(&model.Changeset{Embedding: &narrow, Vectors: []model.Vector{f.vector("b", "three", narrow, 0)}})
	f.equal("backlog after a vector", ask(f, f.c.Backlog, 9), all[1:])
	f.equal("state", f.state(), store.State{Revision: 2, Messages: 2, Embedding: narrow, Pending: 3})
	f.equal("stats", f.stats(), store.Stats{Messages: 2, Threads: 2, Chunks: 4, Pending: 3})
}

func testStrayVectors(f *fixture) {
	f.add(f.draft("a", "one"), f.draft("b", "old"))
	f.apply(&model.Changeset{Embedding: &narrow, Vectors: []model.Vector{f.vector("a", "one", narrow, 20)}})
	f.apply(&model.Changeset{
		Writes: []model.Write{f.redraft("b", "new")},
		Vectors: []model.Vector{
			f.vector("a", "one", narrow, 80), f.vector("b", "old", narrow, 0),
			f.vector("absent", "one", narrow, 0),
		},
	})
	f.nearest("a", narrow, model.Span{End: 3}, 20)
	f.holds("match", f.matched(store.MatchQuery{Vector: direction(narrow, 0), Limit: 9}), "a")
	f.equal("pending", f.state().Pending, 1)
}

func testChunksSurvive(f *fixture) {
	w := f.draft("a", "kept\nwaits\ngoes\nleaves")
	other := f.draft("b", "other")
	w.Content.Chunks[1].Priority = 1
	other.Content.Chunks[0].Priority = 2
	f.add(w, other)
	f.apply(&model.Changeset{
		Embedding: &narrow,
		Vectors:   []model.Vector{f.vector("a", "kept", narrow, 60), f.vector("a", "goes", narrow, 0)},
	})

	edit := f.redraft("a", "a new start\nwaits\nkept")
	edit.Content.Chunks[0].Priority = 3
	edit.Content.Chunks[1].Priority = 4
	f.add(edit)
	f.nearest("a", narrow, edit.Content.Chunks[2].Span, 60)
	f.equal("backlog", ask(f, f.c.Backlog, 9), []store.Pending{pending(edit, 1), pending(other, 0), pending(edit, 0)})
	f.equal("pending", f.state().Pending, 3)
	f.equal("stats", f.stats(), store.Stats{Messages: 2, Threads: 2, Chunks: 4, Pending: 3})
}

func testMatchVector(f *fixture) {
	f.add(f.draft("a", "one\ntwo"), f.reply("b", "a", "one"), f.draft("c", "one"), f.draft("pending", "one"))
	f.apply(&model.Changeset{Embedding: &narrow})
	f.holds("before any vector", f.matched(store.MatchQuery{Vector: direction(narrow, 0), Limit: 9}))

	f.apply(&model.Changeset{Vectors: []model.Vector{
		f.vector("a", "one", narrow, 10), f.vector("a", "two", narrow, 30), f.vector("b", "one", narrow, 70),
		f.vector("c", "one", narrow, 160),
	}})
	f.holds("from one side", f.matched(store.MatchQuery{Vector: direction(narrow, 0), Limit: 9}), "a", "b", "c")
	f.holds("from the other", f.matched(store.MatchQuery{Vector: direction(narrow, 180), Limit: 9}), "c", "b", "a")
	f.holds("two chunks of one message", f.matched(store.MatchQuery{Vector: direction(narrow, 0), Limit: 2}), "a")
	f.equal("match", ask(f, f.c.Match, store.MatchQuery{Vector: direction(narrow, 70), Limit: 1}),
		[]store.Match{{Message: f.id("b"), Thread: f.thread("a")}})
}

func testEvidenceVector(f *fixture) {
	a := f.draft("a", "one\ntwo\nthree\nfour")
	f.add(a, f.draft("opposite", "one"), f.draft("pending", "one"), f.draft("blank", ""))
	f.apply(&model.Changeset{Embedding: &narrow, Vectors: []model.Vector{
		f.vector("a", "one", narrow, 80), f.vector("a", "two", narrow, 40), f.vector("a", "three", narrow, 120),
		f.vector("opposite", "one", narrow, 170),
	}})
	f.nearest("a", narrow, a.Content.Chunks[1].Span, 40)
	f.nearest("opposite", narrow, model.Span{End: 3}, 170)
	f.equal("embedded, with a pending chunk", f.evidence("pending", direction(narrow, 0)).Embedded, false)
	f.equal("embedded, with no chunk", f.evidence("blank", direction(narrow, 0)).Embedded, false)
	f.equal("embedded, with no vector in the query", f.evidence("a", nil).Embedded, false)
}

func testReadVectors(f *fixture) {
	// Eight bits cannot tell this one's many small values from 0.
	peaked := slices.Repeat([]float32{0.0038}, 2000)
	peaked[0] = float32(math.Sqrt(1 - 1999*0.0038*0.0038))
	e := model.Embedding{Model: "peaked", Dimensions: len(peaked)}
	written := []model.Vector{f.vector("a", "one", e, 20), {Chunk: f.vector("a", "two", e, 0).Chunk, Values: peaked}}
	f.add(f.draft("a", "one\ntwo\npending"))
	f.apply(&model.Changeset{Embedding: &e, Vectors: written})

	for _, v := range written {
		chunks := []model.ID{v.Chunk, v.Chunk, f.vector("a", "pending", e, 0).Chunk, f.id("absent")}
		read := ask(f, f.c.Vectors, chunks)
		if len(read) != 1 || read[0].Chunk != v.Chunk ||
			!slices.EqualFunc(read[0].Values, v.Values, func(x, y float32) bool { return max(x-y, y-x) < 0.02 }) {
			f.Fatalf("read %d vectors, want only the one that was written", len(read))
		}
		f.equal("a neighbour's vectors", len(ask(f, f.neighbour().c.Vectors, chunks)), 0)
	}
	first := ask(f, f.c.Vectors, []model.ID{written[0].Chunk})
	f.apply(&model.Changeset{Embedding: &e, Vectors: slices.Concat(first, ask(f, f.c.Vectors, []model.ID{written[1].Chunk}))})
	f.equal("a vector that was written back", ask(f, f.c.Vectors, []model.ID{written[0].Chunk}), first)
}

func testEmptyVectors(f *fixture) {
	f.add(f.draft("a", "one"), f.draft("refused", "kept\ngoes"))
	empty := func(key, line string) model.Vector { return model.Vector{Chunk: f.vector(key, line, narrow, 0).Chunk} }
	f.apply(&model.Changeset{
		Embedding: &narrow,
		Vectors:   []model.Vector{f.vector("a", "one", narrow, 20), empty("refused", "kept"), empty("refused", "goes")},
	})
	f.apply(&model.Changeset{Vectors: []model.Vector{empty("a", "one"), empty("refused", "kept")}})
	f.equal("pending", f.state().Pending, 0)
	f.equal("backlog", len(ask(f, f.c.Backlog, 9)), 0)
	f.holds("match", f.matched(store.MatchQuery{Vector: direction(narrow, 0), Limit: 9}), "a")
	f.equal("embedded", f.evidence("refused", direction(narrow, 0)).Embedded, false)
	read := ask(f, f.c.Vectors, []model.ID{empty("refused", "kept").Chunk})
	f.equal("read back as empty", len(read) == 1 && read[0].IsEmpty(), true)

	f.add(f.redraft("refused", "kept"))
	f.equal("stats after an edit", f.stats(), store.Stats{Messages: 2, Threads: 2, Chunks: 2})
	f.equal("pending after an edit", f.state().Pending, 0)

	f.apply(&model.Changeset{Embedding: &wide})
	f.equal("pending under another model", f.state().Pending, 2)
	f.apply(&model.Changeset{Vectors: []model.Vector{f.vector("refused", "kept", wide, 0)}})
	f.holds("match under another model", f.matched(store.MatchQuery{Vector: direction(wide, 0), Limit: 9}), "refused")
}

func testNewEmbedding(f *fixture) {
	a := f.draft("a", "one")
	b := f.draft("b", "one")
	f.addCrowd()
	f.add(a, b)
	bystander := f.neighbour()
	bystander.apply(&model.Changeset{Embedding: &narrow})
	bystander.addOutliers([]string{"kept"})

	for _, e := range []model.Embedding{{Model: "as narrow", Dimensions: narrow.Dimensions}, wide, narrow, narrow} {
		f.apply(&model.Changeset{Embedding: &e, Vectors: []model.Vector{f.vector("a", "one", e, 60)}})
		f.equal("embedding", f.state().Embedding, e)
		f.equal("pending", f.state().Pending, crowdSize+1)
		f.holds("match in "+e.Model, f.matched(store.MatchQuery{Vector: direction(e, 0), Limit: 9}), "a")
		f.nearest("a", e, model.Span{End: 3}, 60)

		backlog := ask(f, f.c.Backlog, 2*crowdSize)
		f.equal("backlog", len(backlog), crowdSize+1)
		refill := &model.Changeset{}
		for i, p := range backlog {
			refill.Vectors = append(refill.Vectors, model.Vector{Chunk: p.Chunk, Values: direction(e, 30*float64(i)/crowdSize)})
		}
		f.apply(refill)
		f.equal("matches after embedding again", len(f.matched(store.MatchQuery{Vector: direction(e, 0), Limit: 9})), 9)
	}
	bystander.holds("the neighbour's match", bystander.matched(store.MatchQuery{Vector: direction(narrow, 0), Limit: 9}), "kept")
}
