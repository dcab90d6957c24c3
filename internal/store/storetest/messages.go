package storetest

import (
	"strings"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

func testRoundTrip(f *fixture) {
	ada := f.person(model.Sent, "ada@example.com", "Ada")
	bob := f.person(model.To, "bob@example.com", "")
	full := f.reply("b", "a", "one two\nthree")
	full.TwinOf = f.id("a")
	full.Kind = "chat"
	full.Date = day(5)
	full.Content.People = []model.Participant{ada, bob}
	full.Details = model.Details{
		From: ada.Address, To: []model.Address{bob.Address}, Cc: []model.Address{{Name: "Cy"}}, Bcc: []model.Address{ada.Address},
		Conversation: "general", Bulk: true,
		Attachments: []model.Attachment{{Name: "lease.pdf", Type: "application/pdf", Size: 1 << 40}, {}, {}},
		Sightings: []model.Sighting{{
			Source: "work", Place: "INBOX", ProviderID: "7",
			Labels: []string{"x"}, Time: day(6), Run: "r", Writer: "w",
		}},
		Provenance: model.Provenance{
			Claims: model.Claims{
				Parents: []string{"a"}, Ancestors: []string{"z"},
				Groups: []string{"g"}, Indexes: []string{"01"},
			},
			Fingerprint: []byte{0, 255}, Variant: "v", Editable: true, Partial: true, List: "l", Reader: 3, Digest: "d",
		},
	}
	bare := f.draft("a", "")
	bare.Subject = ""
	bare.Body = model.Body{}
	bare.Content = &model.Content{}
	f.add(bare, full)

	f.equal("full message", f.get(full.ID), full.Message)
	f.equal("bare message", f.get(bare.ID), bare.Message)
	f.equal("date's location", f.get(full.ID).Date.Location() == time.UTC, true)
	f.equal("page with bodies", ask(f, f.c.List, store.Page{Limit: 9, Bodies: true}),
		[]*model.Message{bare.Message, full.Message})
	f.equal("threads", ask(f, f.c.Threads, []model.ID{full.Thread, f.thread("absent")}), threadsOf(bare, full))
	f.equal("state", f.state(), store.State{Revision: 1, Messages: 2, Pending: 2})
	f.equal("stats", f.stats(), store.Stats{Messages: 2, Threads: 1, ReplyEdges: 1, People: 2, Chunks: 2, Pending: 2})

	full.Body = model.Body{}
	f.equal("selection without bodies", ask(f, f.c.Messages, store.Selection{IDs: f.ids("b")}), []*model.Message{full.Message})
	f.equal("page without bodies", ask(f, f.c.List, store.Page{Limit: 1, NewestFirst: true}), []*model.Message{full.Message})
}

func testAwkwardStrings(f *fixture) {
	for _, s := range []string{
		"nul\x00inside", `'"); DROP TABLE x; -- \u0027 ` + "`$a` {b}", "合同 서울 🧵 \u2028\ufeff",
		" \r\n", "007", strings.Repeat("long ", 4000),
	} {
		w := f.draft(s, "one")
		w.Subject = s
		w.Conversation = s
		w.Body = model.Body{OwnText: s + "own", Text: "not its start " + s}
		w.Attachments = []model.Attachment{{Name: s, Type: s}}
		w.Content.People = []model.Participant{f.person(model.Sent, s, s)}
		w.Parent = f.id(s + "parent")
		f.apply(&model.Changeset{
			Writes: []model.Write{w}, Threads: threadsOf(w),
			Placeholders: []model.Placeholder{{ID: w.Parent, MessageID: s + "parent"}},
		})
		f.equal("message", f.get(w.ID), w.Message)
		f.equal("thread", ask(f, f.c.Threads, []model.ID{w.Thread}), threadsOf(w))
	}
}

func testSelection(f *fixture) {
	twin := f.draft("twin", "one")
	twin.TwinOf = f.id("a")
	f.add(f.draft("a", "one"), f.reply("b", "a", "one"), f.draft("c", "one"), f.draft("d", "one"), twin)
	threadA := []model.ID{f.thread("a")}

	f.holds("nothing", f.selected(store.Selection{}))
	f.holds("the zero id", f.selected(store.Selection{IDs: []model.ID{model.None}, Threads: []model.ID{model.None}}))
	f.holdsSet("by id", f.selected(store.Selection{IDs: f.ids("a", "c", "absent", "a")}), "a", "c")
	f.holdsSet("by twin", f.selected(store.Selection{TwinsOf: f.ids("a", "c")}), "twin")
	f.holdsSet("by thread", f.selected(store.Selection{Threads: threadA}), "a", "b")
	f.holdsSet("by all", f.selected(store.Selection{IDs: f.ids("b", "c", "twin"), TwinsOf: f.ids("a"), Threads: threadA}),
		"a", "b", "c", "twin")

	// More ids than SQLite takes as parameters.
	many := append(f.ids(numbered(0, 33_000)...), f.id("a"))
	f.holdsSet("by many", f.selected(store.Selection{IDs: many, TwinsOf: many, Threads: many}), "a", "twin")
}

func testWriteDetails(f *fixture) {
	w := f.draft("b", "one")
	w.Facets = []string{"old"}
	w.Content.People = []model.Participant{f.person(model.Sent, "ada@example.com", "")}
	root := f.draft("a", "")
	f.add(root, w)

	changed := f.reply("b", "a", "ignored")
	changed.New = false
	changed.Content = nil
	changed.Facets = []string{"new"}
	changed.Sightings = []model.Sighting{{Source: "work"}}
	f.apply(&model.Changeset{
		Writes: []model.Write{changed}, Threads: threadsOf(root, changed),
		DropThreads: []model.ID{w.Thread},
	})

	changed.Body = w.Body
	f.equal("message", f.get(w.ID), changed.Message)
	f.equal("stats", f.stats(), store.Stats{Messages: 2, Threads: 1, ReplyEdges: 1, People: 1, Chunks: 1, Pending: 1})
	f.equal("profile", f.evidence("b", nil).Profile, w.Content.Profile)
	f.holds("by the new facet",
		f.matched(store.MatchQuery{Terms: []string{"one"}, Filter: store.Filter{With: []string{"new"}}, Limit: 9}), "b")
	f.holds("by the old facet", f.listed(store.Page{Filter: store.Filter{With: []string{"old"}}, Limit: 9}))
}

func testWriteContent(f *fixture) {
	w := f.draft("a", "old kept\nmore")
	other := f.draft("b", "")
	w.Date = day(1)
	other.Date = day(2)
	w.Attachments = []model.Attachment{{Name: "one.pdf"}, {Name: "two.pdf"}}
	f.add(w, other)

	edit := f.redraft("a", "new kept")
	edit.Subject = "Edited"
	edit.Date = day(3)
	edit.Attachments = []model.Attachment{{Name: "three.pdf"}}
	f.add(edit)
	f.equal("message", f.get(w.ID), edit.Message)
	f.equal("counts", f.count(9, "old", "kept", "new"), []int{0, 1, 1})
	f.equal("profile", f.evidence("a", nil).Profile, edit.Content.Profile)
	f.equal("state", f.state(), store.State{Revision: 2, Messages: 2, Pending: 1})
	f.holds("page", f.listed(store.Page{Limit: 9}), "b", "a")

	blank := f.redraft("a", "")
	f.add(blank)
	f.equal("blank message", f.get(w.ID), blank.Message)
	f.holds("match", f.matched(store.MatchQuery{Terms: []string{"old", "kept", "new"}, Limit: 9}))
	f.equal("stats", f.stats(), store.Stats{Messages: 2, Threads: 2})
}
