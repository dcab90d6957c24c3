package storetest

import (
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

// file returns an attached text, of which each line is a chunk.
func (f *fixture) file(text string) model.File {
	file := model.File{ID: f.ns.File(model.Digest(text)), Digest: model.Digest(text), Text: text}
	file.Chunks = chunksOf(file.ID, text)
	return file
}

func attaching(w model.Write, files ...model.File) model.Write {
	for _, file := range files {
		w.Attachments = append(w.Attachments, model.Attachment{Name: w.MessageID + ".pdf", Digest: file.Digest})
	}
	w.Content.Files = files
	return w
}

// fileVectors returns vectors for a file's first chunks.
func fileVectors(file model.File, degrees ...float64) (vectors []model.Vector) {
	for i, d := range degrees {
		vectors = append(vectors, model.Vector{Chunk: file.Chunks[i].ID, Values: direction(narrow, d)})
	}
	return vectors
}

// drop removes messages that are alone in their threads.
func (f *fixture) drop(keys ...string) {
	f.Helper()
	f.apply(&model.Changeset{DropMessages: f.ids(keys...), DropThreads: each(keys, f.thread)})
}

// attached returns the text of the files of each message, oldest first.
func (f *fixture) attached() []map[string]string {
	f.Helper()
	return each(ask(f, f.c.List, store.Page{Limit: 9, Attached: true}), func(m *model.Message) map[string]string {
		return m.Attached
	})
}

func testFileText(f *fixture) {
	lease := f.file("rent\x00 合同\nterm")
	blank := f.file("")
	a := attaching(f.draft("a", "one"), lease, blank)
	b := attaching(f.draft("b", ""), lease)
	c := f.draft("c", "")
	a.Date = day(1)
	b.Date = day(2)
	c.Date = day(3)
	a.Attachments = append(a.Attachments, model.Attachment{Name: "copy.pdf", Digest: lease.Digest},
		model.Attachment{Name: "scan.pdf", Note: "no text"})
	b.Attachments = nil // Files alone decide what a message holds.
	f.add(a, b, c)

	want := []map[string]string{{lease.Digest: lease.Text, blank.Digest: ""}, {lease.Digest: lease.Text}, nil}
	f.equal("page", f.attached(), want)
	f.equal("whether no file gives nil", f.attached()[2] == nil, true)
	f.equal("unasked", f.get(a.ID), a.Message)
	whole := *a.Message
	whole.Attached = want[0]
	f.equal("selection", ask(f, f.c.Messages, store.Selection{IDs: f.ids("a"), Bodies: true, Attached: true}),
		[]*model.Message{&whole})
	f.equal("stats", f.stats(), store.Stats{Messages: 3, Threads: 3, Chunks: 3, Pending: 3})

	a.New = false
	a.Content = nil
	f.add(a)
	f.equal("after a write without content", f.attached(), want)
}

func testFileLifetime(f *fixture) {
	lease := f.file("rent\nterm")
	edited := f.file("more rent")
	near := store.MatchQuery{Vector: direction(narrow, 0), Limit: 9}
	chunks := func(when string, all, pending int) {
		f.Helper()
		f.equal("chunks "+when, []int{f.stats().Chunks, f.stats().Pending, f.state().Pending}, []int{all, pending, pending})
	}
	f.add(attaching(f.draft("a", ""), lease))
	f.apply(&model.Changeset{Embedding: &narrow, Vectors: fileVectors(lease, 0)})

	again := lease
	again.Text = "ignored"
	again.Chunks = chunksOf(lease.ID, "ignored")
	f.add(attaching(f.draft("b", ""), again))
	chunks("after a second message", 2, 1)
	f.drop("a")
	f.equal("text after the first has gone", f.attached(), []map[string]string{{lease.Digest: lease.Text}})

	f.add(attaching(f.redraft("b", ""), lease))
	f.holds("match after a rewrite", f.matched(near), "b")
	f.add(f.redraft("b", ""), attaching(f.draft("c", ""), lease))
	f.holds("match after the file moved", f.matched(near), "c")

	f.apply(&model.Changeset{Embedding: &narrow})
	chunks("under a new embedding", 2, 2)
	f.holds("match under a new embedding", f.matched(near))
	f.apply(&model.Changeset{Vectors: fileVectors(lease, 0)})

	f.add(attaching(f.redraft("c", ""), edited), attaching(f.redraft("b", ""), edited))
	chunks("after an edit", 1, 1)
	f.holds("match after an edit", f.matched(near))
	f.drop("b", "c")
	f.equal("stats at the end", f.stats(), store.Stats{})

	f.add(attaching(f.draft("a", ""), lease))
	chunks("when the file is back", 2, 2)
}

func testFileBacklog(f *fixture) {
	lease := f.file("rent\nterm")
	lease.Chunks[0].Priority = 1
	lease.Chunks[1].Priority = 3
	a := attaching(f.draft("a", "one"), lease)
	b := attaching(f.draft("b", ""), lease)
	c := f.draft("c", "")
	a.Content.Chunks[0].Priority = 2
	b.Facets = []string{"b"}
	c.Facets = []string{"c"}
	a.Attachments = slices.Repeat(a.Attachments, 2)
	f.add(a, b, c)

	f.equal("tally", f.tally(store.Filter{}), [2]int{3, 3})
	f.equal("tally of one with the file", f.tally(store.Filter{With: b.Facets}), [2]int{1, 2})
	f.equal("tally of one without", f.tally(store.Filter{With: c.Facets}), [2]int{1, 0})
	backlog := ask(f, f.c.Backlog, 9)
	for i, p := range backlog {
		if p.File != "" && p.Message == b.ID {
			backlog[i].Message = a.ID // Either will do.
		}
	}
	ofFile := each(lease.Chunks, func(c model.Chunk) store.Pending {
		return store.Pending{Chunk: c.ID, Message: a.ID, File: lease.Digest, Span: c.Span}
	})
	f.equal("backlog", backlog, []store.Pending{ofFile[0], pending(a, 0), ofFile[1]})

	f.apply(&model.Changeset{Embedding: &narrow, Vectors: fileVectors(lease, 0)})
	f.equal("tally after a vector", f.tally(store.Filter{}), [2]int{3, 2})
}

func testFileEvidence(f *fixture) {
	lease := f.file("rent\nterm\npending")
	plan := f.file("roof")
	f.add(
		attaching(f.draft("far", "one"), plan, lease), attaching(f.draft("near", "one"), lease),
		attaching(f.draft("blank", ""), plan), attaching(f.draft("pending", ""), f.file("later")),
	)
	own := []model.Vector{f.vector("far", "one", narrow, 80), f.vector("near", "one", narrow, 10)}
	f.apply(&model.Changeset{Embedding: &narrow, Vectors: slices.Concat(own, fileVectors(lease, 70, 30), fileVectors(plan, 150))})

	f.nearest("far", narrow, lease.Chunks[1].Span, 30)
	f.nearest("near", narrow, model.Span{End: 3}, 10)
	f.nearest("blank", narrow, plan.Chunks[0].Span, 150)
	files := map[model.ID]string{}
	for _, e := range ask(f, f.c.Evidence,
		store.EvidenceQuery{Messages: f.ids("far", "near", "blank", "pending"), Vector: direction(narrow, 0)}) {
		if e.Embedded {
			files[e.Message] = e.File
		}
	}
	f.equal("files", files, map[model.ID]string{f.id("far"): lease.Digest, f.id("near"): "", f.id("blank"): plan.Digest})
	f.equal("embedded, with no vector in the query", f.evidence("far", nil).Embedded, false)
}

// The file lies beyond the crowd from 0 degrees, and nearest from 90. So its matches
// come from a scan and from an index in turn.
func testFileMatches(f *fixture) {
	f.addCrowd()
	lease := f.file("rent\nterm")
	late := attaching(f.draft("late", ""), lease)
	early := attaching(f.draft("early", "one"), lease)
	other := f.draft("other", "one")
	early.Date = day(2)
	late.Date = day(3)
	other.Date = day(4)
	late.Facets = []string{"late"}
	early.Attachments = slices.Repeat(early.Attachments, 2)
	f.add(late, early, other)
	f.apply(&model.Changeset{Vectors: append(fileVectors(lease, 70, 90), f.vector("other", "one", narrow, 105),
		f.vector("early", "one", narrow, 125))})
	match := func(degrees float64, limit int, filter store.Filter) []model.ID {
		return f.matched(store.MatchQuery{Vector: direction(narrow, degrees), Limit: limit, Filter: filter})
	}

	f.holds("the earliest, once", match(90, 4, store.Filter{}), "early", "other")
	f.holds("the earliest that passes", match(90, 2, store.Filter{After: day(3)}), "late", "other")
	f.holds("none passes", match(90, 1, store.Filter{After: day(4)}), "other")
	f.holds("behind the crowd", match(0, 1, store.Filter{With: late.Facets}), "late")
	f.holds("the earliest behind the crowd", match(0, 3, store.Filter{Without: []string{"crowd"}}), "early", "other")
	f.holds("none passes behind the crowd", match(0, 1, store.Filter{After: day(4)}), "other")
}

func testForeignFiles(f *fixture) {
	other := f.neighbour()
	lease := f.file("rent")
	theirs := lease // Even the ids are the same.
	theirs.Text = "theirs"
	f.add(attaching(f.draft("a", ""), lease))
	other.add(attaching(other.draft("a", ""), theirs))
	other.apply(&model.Changeset{Embedding: &narrow, Vectors: fileVectors(theirs, 0)})
	f.apply(&model.Changeset{Embedding: &narrow})
	near := store.MatchQuery{Vector: direction(narrow, 0), Limit: 9}

	f.equal("text", f.attached(), []map[string]string{{lease.Digest: "rent"}})
	f.equal("tally", f.tally(store.Filter{}), [2]int{1, 1})
	f.equal("their tally", other.tally(store.Filter{}), [2]int{1, 0})
	f.equal("embedded", f.evidence("a", near.Vector).Embedded, false)
	f.holds("match", f.matched(near))
	f.drop("a")
	f.equal("their text", other.attached(), []map[string]string{{lease.Digest: "theirs"}})
	other.holds("their match", other.matched(near), "a")
}
