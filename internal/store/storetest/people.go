package storetest

import (
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

func testPeople(f *fixture) {
	mention := func(w model.Write, people map[model.Role]string) model.Write {
		for role, address := range people {
			w.Content.People = append(w.Content.People, f.person(role, address, ""))
		}
		return w
	}
	f.add(
		mention(f.draft("a", "one"), map[model.Role]string{model.Sent: "ada", model.To: "ada", model.Cc: "bob", model.Bcc: "cy"}),
		mention(f.draft("b", "one"), map[model.Role]string{model.Sent: "bob"}),
	)
	f.equal("people at first", f.stats().People, 3)

	f.add(mention(f.redraft("a", "one"), map[model.Role]string{model.Sent: "ada"}))
	f.equal("people after one lost the last mention", f.stats().People, 2)

	f.add(mention(f.draft("c", "one"), map[model.Role]string{model.To: "ada"}), f.redraft("a", "one"))
	f.equal("people after a mention moved", f.stats().People, 2)

	f.add(f.redraft("b", "one"), f.redraft("c", "one"))
	f.equal("people at last", f.stats().People, 0)
}

func presence(p model.Participant, name string, messages, sent int) store.Presence {
	p.Name = name
	return store.Presence{Person: model.Person{ID: p.ID, Address: p.Address}, Messages: messages, Sent: sent}
}

func testPresence(f *fixture) {
	ada := f.person(model.Sent, "ada", "Ada")
	bob := f.person(model.To, "bob", "Bob")
	cy := f.person(model.Bcc, "cy", "")
	a := f.draft("a", "")
	b := f.draft("b", "")
	c := f.draft("c", "")
	a.Content.People = []model.Participant{ada, f.person(model.To, "ada", ""), f.person(model.Cc, "ada", ""), bob}
	b.Content.People = []model.Participant{ada, cy}
	c.Content.People = []model.Participant{f.person(model.To, "ada", "Ad"), f.person(model.Sent, "cy", "")}
	c.Facets = []string{"red"}
	f.add(a, b, c)
	people := func(q store.PeopleQuery) []store.Presence { return ask(f, f.c.People, q) }
	red := store.Filter{With: c.Facets}

	all := []store.Presence{presence(ada, "Ada", 3, 2), presence(cy, "", 2, 1), presence(bob, "Bob", 1, 0)}
	f.equal("all", people(store.PeopleQuery{}), all)
	f.equal("the first two", people(store.PeopleQuery{Limit: 2}), all[:2])
	f.equal("by id", people(store.PeopleQuery{IDs: []model.ID{bob.ID, cy.ID, bob.ID, a.ID}}), all[1:])
	f.equal("by id, filtered", people(store.PeopleQuery{IDs: []model.ID{ada.ID, bob.ID}, Filter: red}),
		[]store.Presence{presence(ada, "", 1, 0)})

	tied := []store.Presence{presence(ada, "", 1, 0), presence(cy, "", 1, 1)}
	slices.SortFunc(tied, func(a, b store.Presence) int { return model.CompareIDs(a.ID, b.ID) })
	f.equal("filtered", people(store.PeopleQuery{Filter: red}), tied)
	f.equal("the first of a tie", people(store.PeopleQuery{Filter: red, Limit: 1}), tied[:1])
	f.equal("narrowed", ask(f, store.Narrow(f.c, "red").People, store.PeopleQuery{}), tied)

	other := f.neighbour()
	for _, q := range []store.PeopleQuery{{}, {IDs: []model.ID{ada.ID}}, {Filter: red}} {
		f.equal("people of another collection", len(ask(other, other.c.People, q)), 0)
	}

	moved := f.draft("d", "")
	moved.Content.People = []model.Participant{f.person(model.To, "bob", "Robert")}
	f.add(f.redraft("a", ""), moved)
	f.equal("after the only mention moved", people(store.PeopleQuery{IDs: []model.ID{bob.ID}}),
		[]store.Presence{presence(bob, "Robert", 1, 0)})
}

func testNames(f *fixture) {
	offer := func(w model.Write, rank, name string) model.Write {
		p := f.person(model.To, "ada", name)
		p.Rank = rank
		w.Content.People = []model.Participant{p}
		return w
	}
	name := func() string { return ask(f, f.c.People, store.PeopleQuery{})[0].Name }

	f.add(offer(f.draft("a", ""), "2", "Ada Park"), offer(f.draft("b", ""), "1", "Mum"), offer(f.draft("c", ""), "9", ""))
	f.equal("the best of a batch", name(), "Ada Park")
	f.add(offer(f.draft("d", ""), "0", "Zed"))
	f.equal("after a worse one", name(), "Ada Park")
	f.add(offer(f.draft("e", ""), "3", "A. 公园"))
	f.equal("after a better one", name(), "A. 公园")
	f.drop("a")
	f.equal("after another went", name(), "A. 公园")
	f.add(offer(f.redraft("e", ""), "0", "Ada"))
	f.equal("after its message was rewritten", name(), "Mum")
	f.drop("b")
	f.drop("d")
	f.drop("e")
	f.equal("after every name went", name(), "")
}

func testDrawings(f *fixture) {
	ada := f.person(model.Sent, "ada", "Ada")
	bob := f.person(model.Sent, "bob", "Bob")
	link := model.Link{From: presence(ada, "From the link", 0, 0).Person, To: presence(bob, "From the link", 0, 0).Person}
	memory := model.MemoryNode{
		ID: f.id("memory"), Text: "one", DerivedFrom: f.ids("a"),
		Entry: model.MemoryEntry{Chunk: f.id("chunk")},
	}
	f.apply(&model.Changeset{Links: []model.Link{link}, Memories: []model.MemoryNode{memory}})
	f.equal("stats", f.stats(), store.Stats{})
	f.equal("people", len(ask(f, f.c.People, store.PeopleQuery{})), 0)
	f.equal("people by id", len(ask(f, f.c.People, store.PeopleQuery{IDs: []model.ID{ada.ID}})), 0)

	// A link must not keep the name that a dropped message gave.
	for _, name := range []string{"Ada", "Ada Park"} {
		w := f.draft("a", "")
		w.Content.People = []model.Participant{f.person(model.Sent, "ada", name)}
		f.apply(&model.Changeset{Writes: []model.Write{w}, Threads: threadsOf(w), Memories: []model.MemoryNode{memory}})
		f.equal("stats with a mention", f.stats(), store.Stats{Messages: 1, Threads: 1, People: 1})
		f.equal("people with a mention", ask(f, f.c.People, store.PeopleQuery{}), []store.Presence{presence(ada, name, 1, 1)})
		f.drop("a")
		f.equal("stats without", f.stats(), store.Stats{})
	}
}
