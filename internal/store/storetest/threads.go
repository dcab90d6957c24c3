package storetest

import (
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

func testForwardEdge(f *fixture) {
	reply := f.reply("b", "a", "one")
	f.add(reply, f.draft("a", "one"))
	f.equal("placement", f.get(reply.ID).Placement, reply.Placement)
}

func testParentArrives(f *fixture) {
	parent := f.draft("parent", "")
	moved := f.reply("a", "parent", "")
	rewritten := f.reply("b", "parent", "")
	moved.ParentStored = false
	rewritten.ParentStored = false
	f.apply(&model.Changeset{
		Writes: []model.Write{moved, rewritten}, Threads: threadsOf(moved, rewritten),
		Placeholders: []model.Placeholder{{ID: parent.ID, MessageID: parent.MessageID}},
	})
	f.equal("placement under the placeholder", f.get(moved.ID).Placement, moved.Placement)
	f.holds("the placeholder as a message", f.selected(store.Selection{IDs: f.ids("parent")}))
	f.equal("stats before", f.stats(), store.Stats{Messages: 2, Threads: 1, Placeholders: 1})

	moved.ParentStored = true
	rewritten.ParentStored = true
	rewritten.New = false
	rewritten.Content = nil
	f.apply(&model.Changeset{
		Writes: []model.Write{rewritten, parent}, Moves: []model.Move{{ID: moved.ID, Placement: moved.Placement}},
		Threads: threadsOf(parent, moved, rewritten), DropPlaceholders: []model.ID{parent.ID},
	})
	for _, w := range []model.Write{parent, moved, rewritten} {
		f.equal("message "+w.MessageID, f.get(w.ID), w.Message)
	}
	f.equal("stats after", f.stats(), store.Stats{Messages: 3, Threads: 1, ReplyEdges: 2})
}

func testMoves(f *fixture) {
	a := f.draft("a", "one")
	b := f.draft("b", "two")
	a.Date = day(1)
	b.Date = day(2)
	f.add(a, b)
	both := []model.ID{a.Thread, b.Thread}
	move := func(to model.Placement, cs model.Changeset) {
		b.Placement = to
		cs.Moves = []model.Move{{ID: b.ID, Placement: to}}
		cs.Threads = threadsOf(a, b)
		f.apply(&cs)
		f.equal("moved message", f.get(b.ID), b.Message)
		f.equal("match", ask(f, f.c.Match, store.MatchQuery{Terms: []string{"two"}, Limit: 9}),
			[]store.Match{{Message: b.ID, Thread: to.Thread}})
	}

	move(model.Placement{Thread: a.Thread, Parent: a.ID, ParentStored: true}, model.Changeset{DropThreads: both[1:]})
	f.equal("merged threads", ask(f, f.c.Threads, both),
		[]model.Thread{{ID: a.Thread, Subject: a.Subject, Count: 2, Latest: day(2)}})
	f.holds("the dropped thread", f.selected(store.Selection{Threads: both[1:]}))

	move(model.Placement{Thread: both[1], Parent: f.id("absent")},
		model.Changeset{Placeholders: []model.Placeholder{{ID: f.id("absent"), MessageID: "absent"}}})
	f.equal("the thread left behind", ask(f, f.c.Threads, both[:1]), threadsOf(a))
	f.equal("stats after the split", f.stats(), store.Stats{Messages: 2, Threads: 2, Placeholders: 1, Chunks: 2, Pending: 2})

	move(model.Placement{Thread: both[1]}, model.Changeset{DropPlaceholders: f.ids("absent")})
	f.equal("placeholders", f.stats().Placeholders, 0)
}

func testInspect(f *fixture) {
	f.add(f.draft("a", "one"))
	for what, tc := range map[string]struct{ harm, repair model.Changeset }{
		"thread": {
			model.Changeset{Threads: []model.Thread{{ID: f.thread("absent")}}},
			model.Changeset{DropThreads: []model.ID{f.thread("absent")}},
		},
		"placeholder": {
			model.Changeset{Placeholders: []model.Placeholder{{ID: f.id("absent"), MessageID: "absent"}}},
			model.Changeset{DropPlaceholders: f.ids("absent")},
		},
	} {
		f.apply(&tc.harm)
		faults, err := f.c.Inspect(f.Context())
		if err != nil || len(faults) == 0 {
			f.Errorf("Inspect = %q, %v; want it to find a %s with no message", faults, err, what)
		}
		f.apply(&tc.repair)
	}
}

func testDropMessage(f *fixture) {
	parent := f.draft("parent", "roof\nslates")
	reply := f.reply("reply", "parent", "roof")
	parent.Attachments = []model.Attachment{{Name: "plan.pdf"}}
	parent.Content.People = []model.Participant{
		f.person(model.Sent, "ada@example.com", ""),
		f.person(model.To, "ben@example.com", ""),
	}
	reply.Content.People = []model.Participant{f.person(model.Sent, "ben@example.com", "")}
	f.add(parent, reply)
	f.apply(&model.Changeset{
		Embedding: &narrow,
		Vectors:   []model.Vector{{Chunk: parent.Content.Chunks[0].ID, Values: direction(narrow, 0)}},
	})
	near := store.MatchQuery{Vector: direction(narrow, 0), Limit: 5}
	f.holds("matches before", f.matched(near), "parent")

	reply.ParentStored = false
	f.apply(&model.Changeset{
		DropMessages: f.ids("parent", "absent"), Moves: []model.Move{{ID: reply.ID, Placement: reply.Placement}},
		Threads: threadsOf(reply), Placeholders: []model.Placeholder{{ID: parent.ID, MessageID: "parent"}},
	})
	f.equal("stats", f.stats(), store.Stats{Messages: 1, Threads: 1, Placeholders: 1, People: 1, Chunks: 1, Pending: 1})
	f.equal("term counts", f.count(9, "roof", "slates"), []int{1, 0})
	f.holds("matches after", f.matched(near))

	backlogged := func() bool {
		names, err := f.backend.Backlogged(f.Context())
		f.check(err)
		return slices.Contains(names, f.c.Name())
	}
	f.equal("backlogged", backlogged(), true)
	f.apply(&model.Changeset{
		DropMessages: f.ids("reply"), DropThreads: []model.ID{reply.Thread},
		DropPlaceholders: f.ids("parent"),
	})
	f.equal("stats at the end", f.stats(), store.Stats{})
	f.equal("backlogged at the end", backlogged(), false)
}
