package neo4j

import (
	"strings"
	"testing"
	"time"

	"github.com/skein/skein/internal/base/model"
)

func (s *sample) link(from, to string, erase bool) model.Link {
	person := func(address string) model.Person {
		return model.Person{ID: model.NamespaceOf(s.Name()).Person(address), Address: model.Address{Address: address}}
	}
	return model.Link{From: person(from), To: person(to), Erase: erase}
}

func (s *sample) dropAnswer() {
	s.t.Helper()
	s.apply(&model.Changeset{DropMessages: []model.ID{s.answer.ID}, Threads: []model.Thread{{ID: s.question.Thread, Count: 1}}})
}

func TestLinks(t *testing.T) {
	b := open(t)
	statements := record(b)
	s := newSample(t, b)
	step := func(what, people, links string, changes ...model.Link) {
		t.Helper()
		s.apply(&model.Changeset{Links: changes})
		equal(t, "people "+what, s.run(`MATCH (p:SkeinPerson {collection: $c}) RETURN p.address`), strings.Fields(people))
		equal(t, "links "+what, strings.Join(s.run(`MATCH (a:SkeinPerson {collection: $c})-[:SAME_AS]->(b)
			RETURN a.address + '>' + b.address`), " "), links)
		equal(t, "faults "+what, s.faults(), "")
	}
	step("at first", "ada bob cy dee eve", "cy>dee eve>dee", s.link("cy", "dee", false),
		s.link("eve", "dee", false), s.link("eve", "dee", false))
	step("drawn again", "ada bob cy dee eve", "cy>dee eve>dee", s.link("cy", "dee", false), s.link("nobody", "dee", true))
	s.dropAnswer()
	step("after the last mention", "ada bob cy dee eve", "cy>dee eve>dee")
	step("moved", "ada bob dee eve", "dee>ada eve>dee", s.link("dee", "ada", false), s.link("cy", "dee", true))
	step("at last", "ada bob", "", s.link("eve", "dee", true), s.link("dee", "ada", true))
	statements.checkPlans(t, b)
}

func TestMemories(t *testing.T) {
	b := open(t)
	statements := record(b)
	s := newSample(t, b)
	other := newSample(t, b)
	ns := model.NamespaceOf(s.Name())
	old := model.MemoryNode{
		ID: ns.Group("old"), Text: "old",
		DerivedFrom: []model.ID{s.question.ID, other.question.ID, ns.Group("absent")},
	}
	fresh := model.MemoryNode{
		ID: ns.Group("new"), Text: "new", Type: "semantic", Subject: "rent", Key: "price", Status: "current", Writer: "agent",
		Observed:    time.Date(2026, 1, 5, 9, 0, 0, 0, time.FixedZone("CEST", 7200)),
		DerivedFrom: []model.ID{s.answer.ID, old.ID, old.ID}, Supersedes: []model.ID{old.ID},
	}
	old.Entry.Chunk = model.ChunkID(old.ID, "old")
	fresh.Entry.Chunk = model.ChunkID(fresh.ID, "new")
	const (
		nodes = `MATCH (n:SkeinMemory {collection: $c})
			RETURN [n.text, n.type, n.subject, n.key, n.status, n.writer, n.observed.hour]`
		edges = `MATCH (n:SkeinMemory {collection: $c})-[r:DERIVED_FROM|SUPERSEDES]->(end)
			RETURN n.text + ' ' + type(r) + ' ' + coalesce(end.text, end.message_id)`
	)
	s.apply(&model.Changeset{Memories: []model.MemoryNode{fresh, old}})
	equal(t, "nodes", s.run(nodes),
		[]string{"[new semantic rent price current agent 7]", "[old <nil> <nil> <nil> <nil> <nil> <nil>]"})
	equal(t, "edges", s.run(edges),
		[]string{"new DERIVED_FROM answer", "new DERIVED_FROM old", "new SUPERSEDES old", "old DERIVED_FROM question"})
	equal(t, "faults", s.faults(), "")

	s.dropAnswer()
	old.DerivedFrom = nil
	s.apply(&model.Changeset{Memories: []model.MemoryNode{old}})
	equal(t, "edges after a message has gone", s.run(edges), []string{"new DERIVED_FROM old", "new SUPERSEDES old"})

	bare := model.MemoryNode{ID: fresh.ID, Text: "bare", DerivedFrom: []model.ID{s.question.ID, old.ID}}
	other.apply(&model.Changeset{DropMemories: []model.ID{fresh.ID}})
	s.apply(&model.Changeset{Memories: []model.MemoryNode{bare}, DropMemories: []model.ID{old.ID}})
	equal(t, "nodes at last", s.run(nodes), []string{"[bare <nil> <nil> <nil> <nil> <nil> <nil>]"})
	equal(t, "edges at last", s.run(edges), []string{"bare DERIVED_FROM question"})
	statements.checkPlans(t, b)
}

// The message shares a file and a linked person with what stays.
func TestNoPropertyKeepsADroppedMessage(t *testing.T) {
	s := newSample(t, open(t))
	const marker, everything = "quokka", `MATCH (n {collection: $c}) RETURN [properties(n), [(n)-[r]->() | properties(r)]]`
	s.question.Attachments = s.answer.Attachments[:1]
	s.question.Content.Files = s.answer.Content.Files
	w := s.answer
	w.MessageID = marker
	w.Subject = marker
	w.Body = model.Body{OwnText: marker}
	w.Facets = []string{marker}
	w.Attachments = []model.Attachment{{Name: marker, Type: marker, Note: marker, Digest: "d"}, {Name: marker}, {Digest: marker}}
	w.Content.Terms = []string{marker}
	w.Content.People[1].Name = marker
	w.Content.Files = append(w.Content.Files, model.File{ID: model.NamespaceOf(s.Name()).File(marker), Digest: marker})
	s.apply(&model.Changeset{Writes: []model.Write{w, s.question}, Links: []model.Link{s.link("cy", "ada", false)}})
	equal(t, "whether it is stored", strings.Contains(strings.Join(s.run(everything), ""), marker), true)

	s.dropAnswer()
	for _, properties := range s.run(everything) {
		if strings.Contains(properties, marker) {
			t.Errorf("left behind: %s", properties)
		}
	}
	equal(t, "attachments", s.run(`MATCH (:SkeinMessage {collection: $c})-[r:HAS_ATTACHMENT]->(a) RETURN [r.name, a.digest]`),
		[]string{"[lease.pdf d]"})
	equal(t, "faults", s.faults(), "")
}
