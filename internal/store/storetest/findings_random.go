package storetest

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

// A findingsModel makes random changes to a collection, and works out what its queries must then answer.
type findingsModel struct {
	*fixture
	random   *rand.Rand
	keys     []string
	threads  []model.ID
	people   []model.ID
	names    []model.Entity
	messages map[model.ID]model.Write
	found    map[model.ID]model.Findings
}

func testRandomFindings(f *fixture) {
	m := &findingsModel{
		fixture: f, random: rand.New(rand.NewPCG(1, 2)), keys: numbered(0, 16),
		threads:  each(numbered(0, 4), f.thread),
		people:   each([]string{"ada", "bob", "cy"}, f.ns.Person),
		messages: map[model.ID]model.Write{}, found: map[model.ID]model.Findings{},
	}
	for i, name := range numbered(0, 8) {
		m.names = append(m.names, f.ns.Entity(model.EntityKinds[i%3], name))
	}
	for range 8 {
		m.changeMessages()
		m.compare()
		m.changeFindings()
		m.compare()
	}
}

// some returns each of items with a chance of one in two.
func some[T any](random *rand.Rand, items []T) []T {
	return slices.DeleteFunc(slices.Clone(items), func(T) bool { return random.IntN(2) == 0 })
}

// allButOne returns a list of a fixed length, since Neo4j plans a statement again for other lengths.
func allButOne[T any](random *rand.Rand, items []T) []T {
	i := random.IntN(len(items))
	return slices.Concat(items[:i], items[i+1:])
}

func one[T any](random *rand.Rand, items []T) T { return items[random.IntN(len(items))] }

func (m *findingsModel) changeMessages() {
	cs := &model.Changeset{}
	before := threadsOf(slices.Collect(maps.Values(m.messages))...)
	for _, key := range m.keys {
		w := m.letter(key, m.random.IntN(3)+1, some(m.random, []string{"red", "blue"})...)
		w.Thread = one(m.random, m.threads)
		if m.random.IntN(5) == 0 {
			w.Date = time.Time{}
		}
		old, stored := m.messages[w.ID]
		w.New = !stored
		switch change := m.random.IntN(7); {
		case !stored || change == 0:
			delete(m.found, w.ID)
			cs.Writes = append(cs.Writes, w)
			m.messages[w.ID] = w
		case change == 1:
			w.Content = nil
			cs.Writes = append(cs.Writes, w)
			m.messages[w.ID] = w
		case change == 2:
			delete(m.found, w.ID)
			delete(m.messages, w.ID)
			cs.DropMessages = append(cs.DropMessages, w.ID)
		case change < 5:
			old.Thread = w.Thread
			cs.Moves = append(cs.Moves, model.Move{ID: w.ID, Placement: w.Placement})
		}
	}
	cs.Threads = threadsOf(slices.Collect(maps.Values(m.messages))...)
	for _, former := range before {
		if !slices.ContainsFunc(cs.Threads, func(t model.Thread) bool { return t.ID == former.ID }) {
			cs.DropThreads = append(cs.DropThreads, former.ID)
		}
	}
	m.apply(cs)
}

func (m *findingsModel) changeFindings() {
	cs := &model.Changeset{TaskStates: map[model.ID]model.TaskState{}}
	sortedPeople := slices.SortedFunc(slices.Values(m.people), model.CompareIDs)
	for _, key := range some(m.random, m.keys) {
		found := m.findings(key, some(m.random, some(m.random, m.names))...)
		found.Tasks = each(some(m.random, []string{"One.", "Two.", "Three."}), func(text string) model.Task {
			t := m.task(key, text)
			t.OwedBy = some(m.random, sortedPeople)
			t.OwedTo = some(m.random, some(m.random, sortedPeople))
			return t
		})
		cs.Findings = append(cs.Findings, found)
		if _, stored := m.messages[found.Message]; stored {
			found.Tasks = slices.Clone(found.Tasks)
			m.found[found.Message] = found
		}
	}
	for _, key := range some(m.random, m.keys) {
		tasks := m.found[m.id(key)].Tasks
		for i := range tasks {
			tasks[i].Status = one(m.random, model.TaskStatuses)
			cs.TaskStates[tasks[i].ID] = tasks[i].TaskState
		}
	}
	m.apply(cs)
}

func (m *findingsModel) compare() {
	unwanted := one(m.random, []string{"blue", "green"})
	for _, within := range []store.Filter{{}, {With: []string{"red"}, Without: []string{unwanted}}} {
		limit := m.random.IntN(6)
		entities := store.EntityQuery{Within: within, Limit: limit, MinMessages: m.random.IntN(3)}
		if m.random.IntN(3) == 0 {
			entities.IDs = each(some(m.random, m.names), func(e model.Entity) model.ID { return e.ID })
		}
		m.equal(fmt.Sprintf("%+v", entities), ask(m.fixture, m.c.Entities, entities), m.wantEntities(entities))

		for _, q := range []store.MentionQuery{{Entity: one(m.random, m.names).ID}, {Messages: m.ids(some(m.random, m.keys)...)}} {
			q.Within = within
			q.Limit = limit
			m.equal(fmt.Sprintf("%+v", q), ask(m.fixture, m.c.Mentions, q), m.wantMentions(q))
		}

		all := m.wantTasks(store.TaskQuery{})
		entity := one(m.random, m.names).ID
		people := allButOne(m.random, m.people)
		for _, q := range []store.TaskQuery{
			{},
			{IDs: each(some(m.random, all), func(t store.DatedTask) model.ID { return t.ID }), People: people},
			{Messages: m.ids(m.keys[:9]...), Threads: allButOne(m.random, m.threads), Entity: entity},
			{Threads: allButOne(m.random, m.threads)},
			{Entity: entity},
			{People: people},
		} {
			q.Within = within
			q.Limit = limit
			q.Statuses = allButOne(m.random, model.TaskStatuses)
			if len(all) > 0 && m.random.IntN(2) == 0 {
				q.Resume = &all[m.random.IntN(len(all))]
			}
			m.equal(fmt.Sprintf("%+v", q), ask(m.fixture, m.c.Tasks, q), m.wantTasks(q))
		}
	}
}

// visible returns the findings of the messages that pass a filter.
func (m *findingsModel) visible(within store.Filter) (findings []model.Findings) {
	for id, found := range m.found {
		has := func(facet string) bool { return slices.Contains(m.messages[id].Facets, facet) }
		lacks := func(facet string) bool { return !has(facet) }
		if !slices.ContainsFunc(within.With, lacks) && !slices.ContainsFunc(within.Without, has) {
			findings = append(findings, found)
		}
	}
	return findings
}

func firstOf[T any](items []T, limit int) []T {
	return items[:min(len(items), cmp.Or(limit, len(items)))]
}

// allows reports whether one of items is in a query's list, or the list is empty.
func allows[T comparable](list []T, items ...T) bool {
	return len(list) == 0 || slices.ContainsFunc(items, func(item T) bool { return slices.Contains(list, item) })
}

func (m *findingsModel) wantMentions(q store.MentionQuery) (want []store.Mentioned) {
	for _, found := range m.visible(q.Within) {
		w := m.messages[found.Message]
		entry := store.Entry{Match: store.Match{Message: w.ID, Thread: w.Thread}, Date: w.Date}
		for _, mention := range found.Mentions {
			if mention.ID == q.Entity || slices.Contains(q.Messages, w.ID) {
				want = append(want, store.Mentioned{Entry: entry, Entity: mention.Entity})
			}
		}
	}
	slices.SortFunc(want, func(a, b store.Mentioned) int {
		return cmp.Or(b.Date.Compare(a.Date), model.CompareIDs(b.Message, a.Message), model.CompareIDs(a.Entity.ID, b.Entity.ID))
	})
	return firstOf(want, q.Limit)
}

func (m *findingsModel) wantEntities(q store.EntityQuery) (want []store.EntityPresence) {
	for _, e := range m.names {
		mentions := m.wantMentions(store.MentionQuery{Entity: e.ID, Within: q.Within})
		if len(mentions) < max(q.MinMessages, 1) || !allows(q.IDs, e.ID) {
			continue
		}
		threads := map[model.ID]bool{}
		for _, mention := range mentions {
			threads[mention.Thread] = true
		}
		want = append(want, store.EntityPresence{Entity: e, Messages: len(mentions), Threads: len(threads), Latest: mentions[0].Date})
	}
	slices.SortFunc(want, func(a, b store.EntityPresence) int {
		return cmp.Or(b.Threads-a.Threads, b.Messages-a.Messages, model.CompareIDs(a.ID, b.ID))
	})
	return firstOf(want, q.Limit)
}

func (m *findingsModel) wantTasks(q store.TaskQuery) (want []store.DatedTask) {
	order := func(a, b store.DatedTask) int { return cmp.Or(b.Date.Compare(a.Date), model.CompareIDs(b.ID, a.ID)) }
	for _, found := range m.visible(q.Within) {
		w := m.messages[found.Message]
		mentionsIt := slices.ContainsFunc(found.Mentions, func(mention model.Mention) bool { return mention.ID == q.Entity })
		if !allows(q.Messages, w.ID) || !allows(q.Threads, w.Thread) || q.Entity != model.None && !mentionsIt {
			continue
		}
		for _, t := range found.Tasks {
			dated := store.DatedTask{Task: t, Thread: w.Thread, Date: w.Date}
			isAhead := q.Resume == nil || order(*q.Resume, dated) < 0
			isTheirs := allows(q.People, slices.Concat(t.OwedBy, t.OwedTo)...)
			if isAhead && isTheirs && allows(q.IDs, t.ID) && allows(q.Statuses, t.Status) {
				want = append(want, dated)
			}
		}
	}
	slices.SortFunc(want, order)
	return firstOf(want, q.Limit)
}
