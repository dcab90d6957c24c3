package neo4j

import (
	"strings"
	"testing"
	"time"

	"github.com/skein/skein/internal/base/model"
)

// The contract's tests cannot see what is only drawn: members, the mentions of memories, and a task's edges.
func TestFindingsAreDrawn(t *testing.T) {
	s := newSample(t, open(t))
	ns := model.NamespaceOf(s.Name())
	acme := ns.Entity(model.Organization, "acme.com")
	ada := []model.ID{ns.Person("ada")}
	cy := []model.ID{ns.Person("cy")}
	task := model.Task{
		ID: model.TaskID(s.answer.ID, "call"), Kind: model.Request, Text: "call", Due: time.Date(2026, 1, 9, 0, 0, 0, 0, time.UTC),
		OwedBy: cy, OwedTo: ada, TaskState: model.TaskState{Status: model.TaskOpen},
	}
	memory := model.MemoryNode{ID: ns.Group("memory"), Text: "memory", Mentions: []model.Entity{acme, ns.Entity(model.Topic, "glaze")}}
	memory.Entry.Chunk = model.ChunkID(memory.ID, "memory")
	drawn := func(what, want string) {
		t.Helper()
		edges := s.run(`MATCH (n:SkeinTask|SkeinEntity {collection: $c})-[edge]-() WITH edge, startNode(edge) AS a, endNode(edge) AS b
			RETURN coalesce(a.message_id, a.text, a.address) + ' ' + type(edge) + ' ' + coalesce(b.message_id, b.address, b.name)`)
		equal(t, "edges "+what, strings.Join(edges, ", "), want)
		equal(t, "faults "+what, s.faults(), "")
	}

	s.apply(&model.Changeset{Memories: []model.MemoryNode{memory}, Findings: []model.Findings{
		{Message: s.question.ID, Mentions: []model.Mention{{Entity: acme, Members: ada}}},
		{Message: s.answer.ID, Mentions: []model.Mention{{Entity: acme, Members: append(cy, ada...)}}, Tasks: []model.Task{task}},
	}})
	drawn("at first", "ada MEMBER_OF acme.com, answer MENTIONS acme.com, call DERIVED_FROM answer, call OWED_BY cy, "+
		"call OWED_TO ada, cy MEMBER_OF acme.com, memory MENTIONS acme.com, memory MENTIONS glaze, question MENTIONS acme.com")
	equal(t, "the task", s.run(`MATCH (t:SkeinTask {collection: $c}) RETURN [t.kind, t.status, t.due.day]`), []string{"[request open 9]"})

	s.dropAnswer()
	memory.Mentions = memory.Mentions[:1]
	s.apply(&model.Changeset{Memories: []model.MemoryNode{memory}})
	drawn("without the answer", "ada MEMBER_OF acme.com, memory MENTIONS acme.com, question MENTIONS acme.com")
	equal(t, "people", s.run(`MATCH (p:SkeinPerson {collection: $c}) RETURN p.address`), []string{"ada", "bob"})

	s.apply(&model.Changeset{Findings: []model.Findings{{Message: s.question.ID}}})
	drawn("with only the memory", "memory MENTIONS acme.com")

	s.run(`MATCH (:SkeinMemory {collection: $c})-[edge:MENTIONS]->(e) DELETE edge SET e.thread_count = 3`)
	for _, fault := range []string{"that nothing mentions", "with a wrong count"} {
		if faults := s.faults(); !strings.Contains(faults, fault) {
			t.Errorf("Inspect finds %q, and no entity %s", faults, fault)
		}
	}
}
