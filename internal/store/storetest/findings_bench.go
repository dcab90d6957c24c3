package storetest

import (
	"context"
	"strconv"
	"testing"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

// BenchmarkFindings writes the findings of 20,000 messages in batches of 500, and then times the commonest queries.
// All messages mention one organisation. Each mentions one of 1,000 others and one of 10,000 links, and every other has a task.
func BenchmarkFindings(b *testing.B, backend store.Backend) {
	const messages, batch = 20_000, 500
	name := RandomName()
	f := &fixture{c: backend.Collection(name), ns: model.NamespaceOf(name)}
	apply := func(cs *model.Changeset) {
		err := f.c.Update(b.Context(), func(context.Context, store.Reader) (*model.Changeset, error) { return cs, nil })
		if err != nil {
			b.Fatal(err)
		}
	}
	own := f.ns.Entity(model.Organization, "own.example")
	var writing time.Duration
	for first := 0; first < messages; first += batch {
		var writes []model.Write
		var findings []model.Findings
		for i := first; i < first+batch; i++ {
			w := f.letter(strconv.Itoa(i), 1+i%3000)
			w.Thread = f.thread(strconv.Itoa(i / 4))
			writes = append(writes, w)
			found := f.findings(w.MessageID, own,
				f.ns.Entity(model.Organization, strconv.Itoa(i%1000)), f.ns.Entity(model.LinkEntity, strconv.Itoa(i/2)))
			found.Tasks = found.Tasks[:i%2]
			findings = append(findings, found)
		}
		apply(&model.Changeset{Writes: writes, Threads: threadsOf(writes...)})
		start := time.Now()
		apply(&model.Changeset{Findings: findings})
		writing += time.Since(start)
	}
	b.Logf("writing all findings took %v", writing)

	open := []string{model.TaskOpen}
	benchmarkQuery(b, "open tasks", f.c.Tasks, store.TaskQuery{Statuses: open, Limit: 20})
	bob := []model.ID{f.ns.Person("bob")}
	benchmarkQuery(b, "tasks of a person", f.c.Tasks, store.TaskQuery{People: bob, Statuses: open, Limit: 20})
	benchmarkQuery(b, "tasks of threads", f.c.Tasks, store.TaskQuery{Threads: each(numbered(0, 10), f.thread), Limit: 20})
	benchmarkQuery(b, "tasks of an entity", f.c.Tasks, store.TaskQuery{Entity: own.ID, Statuses: open, Limit: 20})
	benchmarkQuery(b, "newest mentions", f.c.Mentions, store.MentionQuery{Entity: own.ID, Limit: 20})
	benchmarkQuery(b, "top entities", f.c.Entities, store.EntityQuery{MinMessages: 2, Limit: 20})
}

func benchmarkQuery[Q, A any](b *testing.B, name string, method func(context.Context, Q) ([]A, error), q Q) {
	b.Run(name, func(b *testing.B) {
		ask := func() {
			rows, err := method(b.Context(), q)
			if err != nil || len(rows) != 20 {
				b.Fatalf("got %d rows, %v; want 20", len(rows), err)
			}
		}
		ask() // The first run compiles the query.
		for b.Loop() {
			ask()
		}
	})
}
