package storetest

import (
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

// letter returns a new message from Ada to Bob and Cy.
func (f *fixture) letter(key string, dayOfMonth int, facets ...string) model.Write {
	w := f.draft(key, "")
	w.Date = day(dayOfMonth)
	w.Facets = facets
	w.Content.People = []model.Participant{
		f.person(model.Sent, "ada", ""), f.person(model.To, "bob", ""), f.person(model.Cc, "cy", ""),
	}
	return w
}

// findings returns those of a letter that mentions entities, and asks Bob for one thing.
func (f *fixture) findings(key string, entities ...model.Entity) model.Findings {
	found := model.Findings{Message: f.id(key), Tasks: []model.Task{f.task(key, "Please call.")}}
	for _, e := range entities {
		mention := model.Mention{Entity: e}
		if e.Kind == model.Organization {
			mention.Members = []model.ID{f.ns.Person("bob")}
		}
		found.Mentions = append(found.Mentions, mention)
	}
	return found
}

func (f *fixture) task(key, text string) model.Task {
	return model.Task{
		ID: model.TaskID(f.id(key), text), Message: f.id(key), Kind: model.Request, Text: text,
		OwedBy: []model.ID{f.ns.Person("bob")}, OwedTo: []model.ID{f.ns.Person("ada")},
		TaskState: model.TaskState{Status: model.TaskOpen},
	}
}

func (f *fixture) find(findings ...model.Findings) {
	f.Helper()
	f.apply(&model.Changeset{Findings: findings})
}

func (f *fixture) entities(q store.EntityQuery) []model.Entity {
	f.Helper()
	return each(ask(f, f.c.Entities, q), func(p store.EntityPresence) model.Entity { return p.Entity })
}

// tasked returns the message of each selected task.
func (f *fixture) tasked(q store.TaskQuery) []model.ID {
	f.Helper()
	return each(ask(f, f.c.Tasks, q), func(t store.DatedTask) model.ID { return t.Message })
}

// addLetters writes a, b and c, of which b answers a and only c is red. All mention acme, a and b
// the invoice, and c the plan.
func (f *fixture) addLetters() (acme, invoice, plan model.Entity) {
	f.Helper()
	acme = f.ns.Entity(model.Organization, "acme.com")
	invoice = f.ns.Entity(model.Reference, "invoice 2041")
	plan = f.ns.Entity(model.DocumentEntity, "Étude 100%_PLAN'.pdf")
	answer := f.letter("b", 3)
	answer.Placement = model.Placement{Thread: f.thread("a"), Parent: f.id("a"), ParentStored: true}
	f.add(f.letter("a", 1), answer, f.letter("c", 2, "red"))
	f.find(f.findings("a", acme, invoice), f.findings("b", acme, invoice), f.findings("c", acme, plan))
	return acme, invoice, plan
}

func testEntities(f *fixture) {
	acme, invoice, plan := f.addLetters()
	f.equal("all", ask(f, f.c.Entities, store.EntityQuery{}), []store.EntityPresence{
		{Entity: acme, Messages: 3, Threads: 2, Latest: day(3)},
		{Entity: invoice, Messages: 2, Threads: 1, Latest: day(3)},
		{Entity: plan, Messages: 1, Threads: 1, Latest: day(2)},
	})
	red := store.Filter{With: []string{"red"}}
	for _, test := range []struct {
		what  string
		query store.EntityQuery
		want  []model.Entity
	}{
		{"the first two", store.EntityQuery{Limit: 2}, []model.Entity{acme, invoice}},
		{"those that recur", store.EntityQuery{MinMessages: 2}, []model.Entity{acme, invoice}},
		{"one kind", store.EntityQuery{Kind: model.Reference, Limit: 1}, []model.Entity{invoice}},
		{"by id", store.EntityQuery{IDs: []model.ID{plan.ID, acme.ID, plan.ID, f.id("a")}}, []model.Entity{acme, plan}},
		{"a part of the name", store.EntityQuery{Contains: "%_plan'.PDF", Limit: 1}, []model.Entity{plan}},
		{"a letter beyond ASCII", store.EntityQuery{Contains: "ÉTUDE"}, []model.Entity{plan}},
		{"a wildcard is none", store.EntityQuery{Contains: "a%m"}, nil},
		{"recurring within a view", store.EntityQuery{MinMessages: 2, Within: red}, nil},
		{"a name outside a view", store.EntityQuery{Contains: "invoice", Within: red}, nil},
	} {
		f.equal(test.what, f.entities(test.query), test.want)
	}
	f.equal("narrowed", ask(f, store.Narrow(f.c, "red").Entities, store.EntityQuery{IDs: []model.ID{acme.ID, invoice.ID}}),
		[]store.EntityPresence{{Entity: acme, Messages: 1, Threads: 1, Latest: day(2)}})
}

func testMentions(f *fixture) {
	acme, _, plan := f.addLetters()
	mentioned := func(key, founder string, dayOfMonth int, e model.Entity) store.Mentioned {
		match := store.Match{Message: f.id(key), Thread: f.thread(founder)}
		return store.Mentioned{Entry: store.Entry{Match: match, Date: day(dayOfMonth)}, Entity: e}
	}
	f.equal("the newest two", ask(f, f.c.Mentions, store.MentionQuery{Entity: acme.ID, Limit: 2}),
		[]store.Mentioned{mentioned("b", "a", 3, acme), mentioned("c", "c", 2, acme)})

	inC := []store.Mentioned{mentioned("c", "c", 2, acme), mentioned("c", "c", 2, plan)}
	slices.SortFunc(inC, func(a, b store.Mentioned) int { return model.CompareIDs(a.Entity.ID, b.Entity.ID) })
	f.equal("in messages of a view",
		ask(f, store.Narrow(f.c, "red").Mentions, store.MentionQuery{Messages: f.ids("c", "b", "c")}), inC)
	f.equal("of nothing", len(ask(f, f.c.Mentions, store.MentionQuery{})), 0)
}

func testTaskRoundTrip(f *fixture) {
	f.add(f.letter("a", 1))
	full := f.task("a", "I'll send \"it\" by Friday; 公园 \\ $rows")
	full.Kind = model.Promise
	full.Due = day(9)
	full.DueWords = "by Friday"
	full.OwedTo = []model.ID{f.ns.Person("cy"), f.ns.Person("bob"), f.ns.Person("ada")}
	full.TaskState = model.TaskState{Status: model.TaskAnswered, AnsweredBy: f.id("b")}
	bare := f.task("a", "Anyone?")
	bare.OwedBy = nil
	bare.OwedTo = nil
	closed := model.TaskState{Status: model.TaskClosed}
	f.apply(&model.Changeset{
		Findings:   []model.Findings{{Message: f.id("a"), Tasks: []model.Task{full, bare}}, f.findings("absent")},
		TaskStates: map[model.ID]model.TaskState{bare.ID: closed, f.id("absent"): closed},
	})
	stored := func(what string, want model.Task) {
		f.Helper()
		f.equal(what, ask(f, f.c.Tasks, store.TaskQuery{IDs: []model.ID{want.ID}}),
			[]store.DatedTask{{Task: want, Thread: f.thread("a"), Date: day(1)}})
	}
	slices.SortFunc(full.OwedTo, model.CompareIDs)
	stored("a full task", full)
	bare.TaskState = closed
	stored("a bare task", bare)
	f.holds("all", f.tasked(store.TaskQuery{}), "a", "a")

	full.TaskState = model.TaskState{Status: model.TaskOpen}
	f.apply(&model.Changeset{TaskStates: map[model.ID]model.TaskState{full.ID: full.TaskState}})
	stored("a task that was opened again", full)
}

func testFindingsLifetime(f *fixture) {
	acme := f.ns.Entity(model.Organization, "acme.com")
	plan := f.ns.Entity(model.DocumentEntity, "plan.pdf")
	f.add(f.letter("a", 1), f.letter("b", 2), f.letter("c", 3))
	f.find(f.findings("a", acme), f.findings("b", acme, plan), f.findings("c", acme), f.findings("absent", plan))
	left := func(what string, entities []model.Entity, keys ...string) {
		f.Helper()
		f.equal("entities "+what, f.entities(store.EntityQuery{}), entities)
		f.holds("tasks "+what, f.tasked(store.TaskQuery{}), keys...)
	}

	details := f.letter("a", 4)
	details.New = false
	details.Content = nil
	f.add(details)
	left("after a new date", []model.Entity{acme, plan}, "a", "c", "b")
	f.add(f.redraft("b", "edited"))
	left("after new content", []model.Entity{acme}, "a", "c")
	f.find(model.Findings{Message: f.id("c")})
	left("after empty findings", []model.Entity{acme}, "a")
	f.drop("c")
	f.drop("a")
	left("after the last message", nil)
	f.equal("people after their last message", f.stats().People, 0)
}

func testMemoryMentions(f *fixture) {
	acme := f.ns.Entity(model.Organization, "acme.com")
	topic := f.ns.Entity(model.Topic, "glaze")
	remember := func(entities ...model.Entity) {
		memory := model.MemoryNode{ID: f.id("memory"), Mentions: entities, Entry: model.MemoryEntry{Chunk: f.id("chunk")}}
		f.apply(&model.Changeset{Memories: []model.MemoryNode{memory}})
	}
	remember(acme, topic, acme)
	f.equal("entities", f.entities(store.EntityQuery{}), []model.Entity{})
	f.equal("entities by id", f.entities(store.EntityQuery{IDs: []model.ID{acme.ID}}), []model.Entity{})
	f.add(f.letter("a", 1))
	f.find(f.findings("a", acme))
	f.equal("entities with a message", ask(f, f.c.Entities, store.EntityQuery{}),
		[]store.EntityPresence{{Entity: acme, Messages: 1, Threads: 1, Latest: day(1)}})
	f.equal("mentions", len(ask(f, f.c.Mentions, store.MentionQuery{Entity: acme.ID})), 1)
	f.drop("a")
	f.equal("entities after it went", f.entities(store.EntityQuery{}), []model.Entity{})

	// Inspect finds an entity that outlives its last memory.
	remember(acme)
	f.apply(&model.Changeset{DropMemories: f.ids("memory")})
}

func testForeignFindings(f *fixture) {
	other := f.neighbour()
	acme, _, _ := other.addLetters()
	task := other.task("c", "Please call.")
	f.add(f.letter("a", 1, "red"))
	f.apply(&model.Changeset{
		Findings:   []model.Findings{other.findings("c")},
		TaskStates: map[model.ID]model.TaskState{task.ID: {Status: model.TaskClosed}},
	})
	f.apply(&model.Changeset{DropMessages: other.ids("a")})
	other.holds("their open tasks", other.tasked(store.TaskQuery{Statuses: []string{model.TaskOpen}}), "b", "c", "a")
	other.equal("their entities", len(other.entities(store.EntityQuery{})), 3)

	for _, within := range []store.Filter{{}, {With: []string{"red"}}} {
		for _, q := range []store.EntityQuery{{}, {IDs: []model.ID{acme.ID}}} {
			q.Within = within
			f.equal("entities", len(f.entities(q)), 0)
		}
	}
	for _, q := range []store.MentionQuery{{Entity: acme.ID}, {Messages: other.ids("c")}} {
		f.equal("mentions", len(ask(f, f.c.Mentions, q)), 0)
	}
	for _, q := range []store.TaskQuery{
		{},
		{IDs: []model.ID{task.ID}},
		{Messages: other.ids("c")},
		{Threads: []model.ID{other.thread("c")}},
		{People: task.OwedBy},
		{Entity: acme.ID},
	} {
		f.holds("tasks", f.tasked(q))
	}
}
