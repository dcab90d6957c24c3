package transfer_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/connectors/files"
	"github.com/skein/skein/graph"
	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/domain/people"
	"github.com/skein/skein/internal/govern/forget"
	"github.com/skein/skein/internal/govern/keys"
	"github.com/skein/skein/internal/ops/transfer"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/audit"
	"github.com/skein/skein/internal/testkit/graphtest"
	"github.com/skein/skein/sink"
)

func refused(t *testing.T, method func(context.Context) (transfer.Report, error), cause string) {
	t.Helper()
	if _, err := method(t.Context()); err == nil || !strings.Contains(err.Error(), cause) {
		t.Errorf("got %v, want an error with %q", err, cause)
	}
}

// changes returns one write of each sort that can follow furnish.
func (s *site) changes() []func() {
	flagged := answer.Sighting
	edited := line
	flagged.Labels = []string{"flagged"}
	edited.Text = "Lunch is in the park today."
	return []func(){
		func() { s.add(letter("late", 1, "fay", "I come late, and am dated early.")) },
		func() { s.commit("work", connectors.Batch{Changed: []connectors.Sighting{flagged}}) },
		func() { s.forget("person", "cyd@example.com") },
		func() { s.remember(memory.Input{Text: "Fay is late.", Sources: []string{"late"}}) },
		func() { s.add(letter("absent", 1, "ada", "Unseen."), edited) },
		func() { s.hold("file") },
		func() { s.lose(gossip) },
		func() {
			s.must(people.MergeHandles(s.t.Context(), s, local, []string{"fay@example.com", "bob@example.com"}))
		},
	}
}

func TestCopy(t *testing.T) {
	eachPair(t, func(t *testing.T, from, to *site) {
		from.furnish()
		id, key := from.newKey()
		_, wider := from.newKey("another")
		same(t, "first tally", from.run(from.into(to).Copy), transfer.Tally{Collection: from.Name(), Messages: 11, Memories: 5})
		to.equals(from)
		same(t, "the keys that work", []bool{to.accepts(key), to.accepts(wider)}, []bool{true, false})

		commits := to.spy.commits
		from.run(from.into(to).Copy)
		same(t, "commits and scrubs of a repeat", []int{to.spy.commits - commits, to.spy.scrubs}, []int{0, 0})

		for _, change := range from.changes() {
			change()
		}
		from.embed("second")
		from.must(keys.Revoke(t.Context(), from.handle.System(), local, id))
		from.run(from.into(to).Copy)
		to.equals(from)
		to.lacks("Quillfeather")
		same(t, "the revoked key works", to.accepts(key), false)
		same(t, "scrubs", to.spy.scrubs, 1)
	})
}

func TestThereAndBackKeepsEachVector(t *testing.T) {
	eachKind(t, func(t *testing.T, via *site) {
		from := newSite(t, "sqlite", via.Name())
		from.furnish()
		from.run(from.into(via).Copy)
		same(t, "vectors", via.backUp().vectors(), from.vectors())
	})
}

func TestCopyOfManyBatches(t *testing.T) {
	t.Parallel()
	from := newSite(t, "sqlite", "mail")
	var all []connectors.Message
	for i := range 600 { // Each thread spans all pages, and its parts meet only in its latest message.
		m := graphtest.Mail(fmt.Sprint(i), fmt.Sprint("Note ", i))
		m.Date = offer.Date.AddDate(0, 0, -i)
		if i >= 30 {
			m.InReplyTo = fmt.Sprint(i % 30)
		}
		all = append(all, m)
	}
	from.add(all[:30]...)
	from.add(all[30:]...)
	from.backUp().equals(from)

	// More than the last round may copy arrives just before it.
	to := newSite(t, "sqlite", "mail")
	burst := all
	to.spy.committing = func() error {
		if from.spy.locks > 0 && to.state().Messages < from.state().Messages {
			t.Error("the source's writers wait for a burst to be copied")
		}
		return nil
	}
	copying := from.into(to)
	copying.Progress = func(done, total int) {
		if done == total {
			for i := range burst {
				burst[i].ID += "b"
				burst[i].Date = all[599].Date.AddDate(-1, 0, 0)
			}
			from.add(burst...)
		}
	}
	same(t, "messages", from.run(copying.Copy).Messages, 1200)
	to.sound()
}

func TestCopyResumes(t *testing.T) {
	eachPair(t, func(t *testing.T, from, to *site) {
		from.furnish()
		to.limp(from.into(to).Copy, func() {
			if len(to.records(model.CursorRecord)) > 0 {
				same(t, "messages behind a cursor", to.export(), from.export())
			}
			if to.state().Revision > 0 {
				refused(t, to.into(from).Copy, "unfinished copy")
			}
		})
		to.equals(from)
	})
}

func TestCopyWhileTheSourceIsWritten(t *testing.T) {
	eachPair(t, func(t *testing.T, from, to *site) {
		from.furnish()
		// All but the first come after the messages are copied: one before each read, and so some just before the last round.
		changes := from.changes()
		copying := from.into(to)
		next := func() {
			if len(changes) > 0 {
				change := changes[0]
				changes = changes[1:]
				change()
			}
		}
		copying.Progress = func(int, int) {
			next()
			next()
			next()
			next()
			from.spy.reading = func() { next(); next() }
		}
		from.run(copying.Copy)
		from.spy.reading = nil
		same(t, "changes left", len(changes), 0)
		to.equals(from)
		to.lacks("Quillfeather")
		same(t, "scrubs", to.spy.scrubs, 1)
	})
}

func TestWritersWaitOnlyForTheMemoriesThatChanged(t *testing.T) {
	eachPair(t, func(t *testing.T, from, to *site) {
		from.furnish()
		doomed := from.remember(memory.Input{Text: "This is taken back."})
		writer := siteAt(t, from.spy.id, from.Name())
		writer.spy.nodes = from.spy.nodes
		write := sync.OnceFunc(func() {
			writer.add(letter("late", 1, "fay", "Desks are dearer now."))
			writer.remember(memory.Input{Text: "Desks cost 950.", Subject: "desks", Key: "price", Sources: []string{"late"}})
			writer.forget("memory", doomed)
		})
		readWhileLocked := 0
		from.spy.readRecords = func(kind model.RecordKind, records []model.Record) {
			if kind == model.LinkRecord { // Links end a round, so the writes are left to the last one.
				write()
			}
			if kind == model.MemoryRecord && from.spy.locks > 0 {
				readWhileLocked += len(records)
			}
		}
		from.run(from.into(to).Copy)
		from.spy.readRecords = nil
		same(t, "memories read under the source's lock", readWhileLocked, 1)
		to.equals(from)
		to.lacks("taken back")
	})
}

func TestCopyBesideAWriter(t *testing.T) {
	eachPair(t, func(t *testing.T, from, to *site) {
		from.furnish()
		writer := siteAt(t, from.spy.id, from.Name())
		done := make(chan struct{})
		cursors := map[string]int{writer.records(model.CursorRecord)[0]: writer.state().Messages}
		go func() {
			defer close(done)
			for i := range 25 {
				writer.add(letter(fmt.Sprint("live", i), 1, "fay", fmt.Sprint("Live note ", i), offer))
				cursors[writer.records(model.CursorRecord)[0]] = writer.state().Messages
			}
		}()
		from.run(from.into(to).Copy)
		<-done
		to.sound()
		same(t, "messages at the copy's cursor", to.state().Messages, cursors[to.records(model.CursorRecord)[0]])
	})
}

// A lockless store lets a writer in whenever its cursors are read, as Neo4j does once it has
// taken the holder of a lock for stalled.
type lockless struct {
	*spy
	write func()
}

type unlocked struct {
	store.Collection
	write func()
}

func (l lockless) Collection(name string) store.Collection {
	return unlocked{l.spy.Collection(name), l.write}
}

func (c unlocked) Update(ctx context.Context, plan store.Plan) error {
	_, err := plan(ctx, c)
	return err
}

func (c unlocked) Records(ctx context.Context, q store.RecordQuery) ([]model.Record, error) {
	if q.Kind == model.CursorRecord {
		c.write()
	}
	return c.Collection.Records(ctx, q)
}

func TestALostLockPutsNoCursorAhead(t *testing.T) {
	t.Parallel()
	from := newSite(t, "sqlite", "mail")
	to := newSite(t, "sqlite", "mail")
	from.add(offer)
	write := func() { from.add(letter(rand.Text(), 1, "fay", "A note.")) }
	from.run((&transfer.Transfer{From: store.NewHandle(lockless{from.spy, write}), To: to.handle}).Copy)
	to.equals(from)
}

func TestARevocationReachesAKeyThatIsNotCopied(t *testing.T) {
	t.Parallel()
	from := newSite(t, "sqlite", "mail")
	to := newSite(t, "sqlite", "mail")
	from.add(offer)
	id, wider := from.newKey("another")
	from.run((&transfer.Transfer{From: from.handle, To: to.handle}).Copy)
	worked := to.accepts(wider)
	from.must(keys.Revoke(t.Context(), from.handle.System(), local, id))
	from.run(from.into(to).Copy)
	same(t, "the key works before and after", []bool{worked, to.accepts(wider)}, []bool{true, false})
}

func TestCopyFinishesAForgetting(t *testing.T) {
	t.Parallel()
	from := newSite(t, "sqlite", "mail")
	from.furnish()
	plan, err := forget.Prepare(t.Context(), from.handle, from, admin, forget.Target{Type: "message", ID: "secret"})
	from.must(err)
	from.spy.crashAfter(1)
	_, err = plan.Run(t.Context())
	same(t, "the forgetting crashed", err != nil, true)
	from.spy.committing = nil

	backup := from.backUp()
	backup.lacks("Quillfeather")
	// A backup does not wait for the scrub of the original's files.
	_, err = forget.Resume(t.Context(), from.handle, from)
	from.must(err)
	backup.equals(from)
}

func TestCopyDestroysNothing(t *testing.T) {
	eachPair(t, func(t *testing.T, from, to *site) {
		from.add(offer)
		from.run(from.into(to).Copy)
		to.add(secret)
		refused(t, from.into(to).Copy, "holds other data")
		from.add(answer)
		refused(t, to.into(from).Copy, "holds other data")
		to.has("Quillfeather")
		to.lacks("budget")

		other := newSite(t, "sqlite", from.Name())
		copying := from.into(other)
		copying.Progress = func(int, int) { other.add(spam) }
		refused(t, copying.Copy, "holds other data")
		other.has("watches")
	})
}

func TestCopyHeedsImportedTombstones(t *testing.T) {
	t.Parallel()
	from := newSite(t, "sqlite", "mail")
	to := newSite(t, "sqlite", "mail")
	from.add(secret)
	emptied := from.backUp()
	emptied.forget("message", "secret")
	export := &files.Connector{Paths: []string{"-"}, Stdin: strings.NewReader(emptied.export())}
	_, err := sink.Sync(t.Context(), (*graph.Store)(to.handle), sink.Source{Name: "import", Collection: "mail", Connector: export, Restore: true})
	to.must(err)
	refused(t, from.into(to).Copy, "holds other data")
}

func TestCopyKeepsABrokenLogBroken(t *testing.T) {
	t.Parallel()
	for _, seq := range []int{1, 2} {
		from := newSite(t, "sqlite", "mail")
		to := newSite(t, "sqlite", "mail")
		from.add(offer)
		from.add(answer)
		from.must(store.Put(t.Context(), from, model.JSONRecord(model.AuditRecord, fmt.Sprintf("%016d", seq), audit.Entry{Seq: int64(seq)})))
		from.run(from.into(to).Copy)
		same(t, "log", to.records(model.AuditRecord), from.records(model.AuditRecord))
	}
}

func TestAStoreIsNotCopiedOntoItself(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		alias := strings.Replace(s.Location, "bolt://", "neo4j://", 1)
		if !strings.Contains(alias, "://") {
			alias = filepath.Join(t.TempDir(), "link")
			if err := os.Symlink(s.Location, alias); err != nil {
				t.Fatal(err)
			}
		}
		onto := &transfer.Transfer{From: (*store.Handle)(s.Store), To: (*store.Handle)(graphtest.Open(t, alias).Store), Collection: "none"}
		refused(t, onto.Copy, "the store itself")
		refused(t, onto.Restore, "the store itself")
	})
}
