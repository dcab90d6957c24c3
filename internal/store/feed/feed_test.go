package feed_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/ops/transfer"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/feed"
	"github.com/skein/skein/internal/store/lease"
	"github.com/skein/skein/internal/testkit/governtest"
	"github.com/skein/skein/internal/testkit/graphtest"
)

const day = 24 * time.Hour

func openSQLite(t *testing.T) graphtest.Store {
	return graphtest.Open(t, filepath.Join(t.TempDir(), "skein.db"))
}

func onFakeClock(t *testing.T, test func(t *testing.T, c governtest.Collection)) {
	synctest.Test(t, func(t *testing.T) { test(t, governtest.NewCollection(t, openSQLite(t))) })
}

func add(c governtest.Collection, ids ...string) {
	for _, id := range ids {
		c.Add(graphtest.Mail(id, "The secret text of "+id))
	}
}

// spell writes changes as "TYPE ID", with the letter that is a mail's Message-ID.
func spell(c store.View, changes []feed.Change) string {
	var lines []string
	for _, change := range changes {
		line := strings.TrimPrefix(string(change.Type), "message.")
		for letter := 'a'; letter <= 'z'; letter++ {
			if model.NamespaceOf(c.Name()).Message(model.Email, string(letter)) == change.ID {
				line += " " + string(letter)
			}
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, ", ")
}

func expect(t *testing.T, c store.Collection, cursor feed.Cursor, want string) feed.Cursor {
	t.Helper()
	page, err := feed.Read(t.Context(), c, cursor, 100)
	must(t, err)
	if got := spell(c, page.Changes); got != want {
		t.Errorf("the changes are %q, want %q", got, want)
	}
	return page.Next
}

func expectGap(t *testing.T, c store.Collection, cursor feed.Cursor) {
	t.Helper()
	if page, err := feed.Read(t.Context(), c, cursor, 100); !errors.Is(err, feed.ErrGap) {
		t.Errorf("Read = %q, %v; want ErrGap", spell(c, page.Changes), err)
	}
}

func TestEachWriteHasItsChanges(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		c := governtest.NewCollection(t, s)
		spam := graphtest.Mail("s", "Cheap secret watches")
		spam.Verdict = "spam"
		labelled := graphtest.Mail("a", "The secret text of a")
		labelled.Sighting.Labels = []string{"work"}
		price := func(text string, sources ...string) func() {
			return func() { c.Remember(memory.Input{Text: text, Subject: "desks", Key: "price", Sources: sources}) }
		}
		cursor := expect(t, c, "", "")
		for _, step := range []struct {
			write func()
			want  string
		}{
			{func() { add(c, "a") }, "added a"},
			{func() { add(c, "a") }, ""},
			{func() { c.Add(labelled) }, "changed a"},
			{func() { c.Add(graphtest.Mail("c", "An early reply", "b")) }, "added c"},
			{func() { add(c, "b") }, "added b, changed c"},
			{func() { c.Add(spam) }, "held s"},
			{func() { c.Release("s") }, "added s"},
			{func() { c.Hold("s") }, "held s"},
			{func() { c.Forget("message", "s") }, "removed s"},
			{price("Desks cost a secret 800."), "memory.written"},
			{func() { c.Forget("message", "c") }, "moved b, removed c"}, // The thread was named after c.
			{func() { embedAll(t, c) }, ""},
		} {
			step.write()
			cursor = expect(t, c, cursor, step.want)
		}
		stored, err := c.Records(t.Context(), store.RecordQuery{Kind: model.FeedRecord, Scan: true})
		must(t, err)
		if text := fmt.Sprintf("%s", stored); strings.Contains(text, "secret") || len(stored) != 10+1 {
			t.Errorf("want ten entries and a head, without text; got %s", text)
		}
	})
}

func TestTheFeedKeepsNothingThatNamesAForgottenPerson(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		c := governtest.NewCollection(t, s)
		c.Add(graphtest.Mail("ada.park.1@example.com", "My salary is secret."))
		c.Remember(memory.Input{Text: "Ada earns well.", Subject: "Ada Park", Sources: []string{"ada.park.1@example.com"}})
		follower := (&recorder{c: c}).follower()
		must(t, follower.CatchUp(t.Context(), c))
		cursor := expect(t, c, "", "added, memory.written")

		c.Forget("person", "ada@example.com")
		expect(t, c, cursor, "memory.removed, removed")
		person := model.NamespaceOf(c.Name()).Person("ada@example.com")
		for _, kind := range []model.RecordKind{model.FeedRecord, model.FollowerRecord} {
			stored, err := c.Records(t.Context(), store.RecordQuery{Kind: kind, Scan: true})
			must(t, err)
			for _, trace := range []string{"Ada Park", "ada.park", "example.com", "salary", "earns", person.String()} {
				if text := fmt.Sprintf("%s", stored); len(stored) == 0 || strings.Contains(text, trace) {
					t.Errorf("want %s records without %q; got %s", kind, trace, text)
				}
			}
		}
	})
}

func embedAll(t *testing.T, c store.Collection) {
	pending, err := c.Backlog(t.Context(), 100)
	must(t, err)
	changes := &model.Changeset{Embedding: &model.Embedding{Model: "test", Dimensions: 2}}
	for _, p := range pending {
		changes.Vectors = append(changes.Vectors, model.Vector{Chunk: p.Chunk, Values: []float32{1, 0}})
	}
	must(t, c.Update(t.Context(), func(context.Context, store.Reader) (*model.Changeset, error) { return changes, nil }))
}

func TestALargeCommitIsReadInAnyPages(t *testing.T) {
	c := governtest.NewCollection(t, openSQLite(t))
	var mails []connectors.Message
	for i := range 600 {
		mails = append(mails, graphtest.Mail(fmt.Sprint(i), "Text"))
	}
	c.Add(mails...)
	for _, limit := range []int{7, 250, 251, 1000} {
		var ids []model.ID
		for page := (feed.Page{}); len(ids) < len(mails); {
			var err error
			page, err = feed.Read(t.Context(), c, page.Next, limit)
			must(t, err)
			if len(page.Changes) != min(limit, len(mails)-len(ids)) {
				t.Fatalf("after %d changes, a page of %d has %d", len(ids), limit, len(page.Changes))
			}
			for _, change := range page.Changes {
				ids = append(ids, change.ID)
			}
		}
		if n := len(model.Distinct(ids)); n != len(mails) {
			t.Errorf("pages of %d name %d messages", limit, n)
		}
	}
}

func TestAPlanCannotWriteTheFeed(t *testing.T) {
	c := governtest.NewCollection(t, openSQLite(t))
	add(c, "a")
	forged := model.JSONRecord(model.FeedRecord, fmt.Sprintf("%016d", 1), store.FeedEntry{})
	must(t, store.Put(t.Context(), c, forged, model.Record{Kind: model.FeedRecord, Key: "head"}))
	add(c, "b")
	expect(t, c, "", "added a, added b")
}

func TestAForeignCursorIsAnError(t *testing.T) {
	s := openSQLite(t)
	c := governtest.NewCollection(t, s)
	add(c, "a")
	cursor := expect(t, c, "", "added a")

	elsewhere := c.In(openSQLite(t))
	expectGap(t, elsewhere, cursor) // It is ahead of the feed.
	add(elsewhere, "b")
	expectGap(t, elsewhere, cursor) // It has the number of the feed's end.
	add(elsewhere, "c")
	expectGap(t, elsewhere, cursor)

	for _, bad := range []feed.Cursor{"nonsense", "e30", "bnVsbA", cursor + "x"} {
		_, err := feed.Read(t.Context(), c, bad, 1)
		if _, isUsers := errors.AsType[*usererr.Error](err); !isUsers || errors.Is(err, feed.ErrGap) {
			t.Errorf("the cursor %q gives %v", bad, err)
		}
	}
}

// beforeTheFeed hides the feed's records, as in a collection of format 1.
type beforeTheFeed struct{ store.Collection }

type readerBeforeTheFeed struct{ store.Reader }

func (r readerBeforeTheFeed) Records(ctx context.Context, q store.RecordQuery) ([]model.Record, error) {
	if q.Kind == model.FeedRecord {
		return nil, nil
	}
	return r.Reader.Records(ctx, q)
}

func (c beforeTheFeed) Records(ctx context.Context, q store.RecordQuery) ([]model.Record, error) {
	return readerBeforeTheFeed{c.Collection}.Records(ctx, q)
}

func (c beforeTheFeed) Update(ctx context.Context, plan store.Plan) error {
	return c.Collection.Update(ctx, func(ctx context.Context, r store.Reader) (*model.Changeset, error) {
		return plan(ctx, readerBeforeTheFeed{r})
	})
}

func TestACollectionOlderThanItsFeedIsListed(t *testing.T) {
	c := governtest.NewCollection(t, openSQLite(t))
	old := beforeTheFeed{c}
	ofEmpty := expect(t, old, "", "")
	add(c, "a")
	c.Remember(memory.Input{Text: "Desks cost 800."})

	expectGap(t, old, ofEmpty)
	cursor := expect(t, old, "", "added a")
	cursor = expect(t, old, cursor, "memory.written")
	expect(t, old, cursor, "")
}

func TestPruningKeepsWhatIsOwed(t *testing.T) {
	onFakeClock(t, func(t *testing.T, c governtest.Collection) {
		beginning := expect(t, c, "", "")
		add(c, "a")
		afterA := expect(t, c, beginning, "added a")
		time.Sleep(store.FeedRetention - day)
		add(c, "b")
		expect(t, c, beginning, "added a, added b")

		// A commit prunes, with no daemon. A cursor that has missed nothing stays good.
		time.Sleep(2 * day)
		add(c, "c")
		expectGap(t, c, beginning)
		afterC := expect(t, c, afterA, "added b, added c")

		slow := &recorder{c: c}
		follower := slow.follower()
		follower.FromNow = true
		must(t, follower.CatchUp(t.Context(), c))
		add(c, "d")
		time.Sleep(store.FollowerRetention - day)
		must(t, store.PruneFeed(t.Context(), c))
		expectGap(t, c, afterA)
		afterD := expect(t, c, afterC, "added d")

		time.Sleep(2 * day)
		must(t, store.PruneFeed(t.Context(), c))
		expect(t, c, afterD, "")
		if err := follower.CatchUp(t.Context(), c); !errors.Is(err, feed.ErrGap) || slow.got() != "" {
			t.Errorf("the follower got %q, and the error %v", slow.got(), err)
		}
	})
}

func TestARemovedFollowerKeepsNothing(t *testing.T) {
	onFakeClock(t, func(t *testing.T, c governtest.Collection) {
		follower := (&recorder{c: c}).follower()
		must(t, follower.CatchUp(t.Context(), c))
		beginning := expect(t, c, "", "")
		add(c, "a")
		time.Sleep(store.FeedRetention)
		must(t, follower.Remove(t.Context(), c))
		must(t, store.PruneFeed(t.Context(), c))
		expectGap(t, c, beginning)
	})
}

// A recorder notes what a follower is given.
type recorder struct {
	c      store.View
	mu     sync.Mutex
	events []string
	// fail is the error of the next deliveries.
	fail error
}

func (r *recorder) note(event string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.events = append(r.events, event)
	return r.fail
}

func (r *recorder) got() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return strings.Join(r.events, "; ")
}

func (r *recorder) follower() feed.Follower {
	return feed.Follower{Name: "test", Deliver: func(_ context.Context, changes []feed.Change, _ func(feed.Cursor) error) error {
		return r.note(spell(r.c, changes))
	}}
}

func TestAFailedDeliveryIsRepeated(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		c := governtest.NewCollection(t, s)
		r := &recorder{c: c, fail: errors.New("the receiver is down")}
		add(c, "a")
		if err := r.follower().CatchUp(t.Context(), c); !errors.Is(err, r.fail) {
			t.Fatalf("CatchUp = %v", err)
		}
		r.fail = nil
		add(c, "b")
		must(t, r.follower().CatchUp(t.Context(), c))
		revision := c.Now().Revision
		must(t, r.follower().CatchUp(t.Context(), c))
		if r.got() != "added a; added a, added b" || c.Now().Revision != revision {
			t.Errorf("the follower got %q, and wrote %d times when idle", r.got(), c.Now().Revision-revision)
		}
	})
}

// It does so even if it had caught up, since it may have delivered more after a backup was made.
func TestAFollowerReconcilesInAnotherStore(t *testing.T) {
	for name, move := range map[string]func(*transfer.Transfer, context.Context) (transfer.Report, error){
		"migrated": (*transfer.Transfer).Copy, "restored": (*transfer.Transfer).Restore,
	} {
		t.Run(name, func(t *testing.T) {
			c := governtest.NewCollection(t, openSQLite(t))
			r := &recorder{c: c}
			follower := r.follower()
			follower.Reconcile = func(context.Context) error { return r.note("reconciled") }
			add(c, "a", "b")
			must(t, follower.CatchUp(t.Context(), c))

			moved := c.In(openSQLite(t))
			_, err := move(&transfer.Transfer{From: c.Handle(), To: moved.Handle()}, t.Context())
			must(t, err)
			must(t, follower.CatchUp(t.Context(), moved))
			must(t, follower.CatchUp(t.Context(), moved))
			if r.got() != "added a, added b; reconciled; added a, added b" {
				t.Errorf("the follower got %q", r.got())
			}
		})
	}
}

// run starts a daemon's follower, and returns what stops it.
func run(t *testing.T, c governtest.Collection, system store.Collection, f feed.Follower) (stop func()) {
	log := slog.New(slog.DiscardHandler)
	member := lease.Join(t.Context(), system, lease.Options{Address: "127.0.0.1:1", Log: log})
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { _ = f.Run(ctx, member, c, log) })
	stop = func() {
		cancel()
		running.Wait()
		member.Leave()
	}
	t.Cleanup(stop)
	return stop
}

func TestOneDaemonFollowsAtATime(t *testing.T) {
	onFakeClock(t, func(t *testing.T, c governtest.Collection) {
		first, second := &recorder{c: c}, &recorder{c: c}
		stopFirst := run(t, c, c.Handle().System(), first.follower())
		time.Sleep(time.Minute)
		run(t, c, c.Handle().System(), second.follower())
		add(c, "a")
		time.Sleep(time.Minute)
		stopFirst()
		add(c, "b")
		time.Sleep(time.Minute)
		if got := []string{first.got(), second.got()}; !slices.Equal(got, []string{"added a", "added b"}) {
			t.Errorf("the daemons got %q", got)
		}
	})
}

// unrenewed is a system collection that a process can read, but can no longer write once cutOff has passed.
type unrenewed struct {
	store.Collection
	cutOff time.Time
}

func (u unrenewed) Update(ctx context.Context, plan store.Plan) error {
	if time.Now().After(u.cutOff) {
		return errors.New("the process is cut off")
	}
	return u.Collection.Update(ctx, plan)
}

func TestADaemonThatLostItsLeaseCannotMoveTheCursor(t *testing.T) {
	onFakeClock(t, func(t *testing.T, c governtest.Collection) {
		add(c, "a")
		stuck := feed.Follower{Name: "test", Deliver: func(context.Context, []feed.Change, func(feed.Cursor) error) error {
			time.Sleep(10 * time.Minute)
			return nil
		}}
		run(t, c, unrenewed{c.Handle().System(), time.Now().Add(time.Second)}, stuck)
		time.Sleep(2 * time.Second)
		add(c, "b")
		next := &recorder{c: c}
		run(t, c, c.Handle().System(), next.follower())
		time.Sleep(11 * time.Minute)
		if next.got() != "added a, added b" {
			t.Errorf("the second daemon got %q", next.got())
		}
	})
}

func TestSinceFindsTheFirstCommitOfAPeriod(t *testing.T) {
	onFakeClock(t, func(t *testing.T, c governtest.Collection) {
		check := func(c store.Collection, ago time.Duration, want string, wantComplete bool) {
			t.Helper()
			cursor, complete, err := feed.Since(t.Context(), c, time.Now().Add(-ago))
			must(t, err)
			expect(t, c, cursor, want)
			if complete != wantComplete {
				t.Errorf("since %v ago, complete is %v", ago, complete)
			}
		}
		check(c, day, "", true)
		for _, id := range []string{"a", "b", "c", "d"} {
			add(c, id)
			time.Sleep(10 * day)
		}
		check(beforeTheFeed{c}, day, "", false)
		check(c, 10*day, "added d", true)
		check(c, 25*day, "added c, added d", true)
		check(c, 35*day, "added b, added c, added d", false) // The last commit pruned a.
		check(c, day, "", true)
	})
}

func TestASuspendedFollowerGoesOnUnlessItsChangesArePruned(t *testing.T) {
	onFakeClock(t, func(t *testing.T, c governtest.Collection) {
		r := &recorder{c: c}
		follower := r.follower()
		pause := func(id string, length time.Duration) error {
			must(t, follower.Suspend(t.Context(), c))
			add(c, id)
			time.Sleep(length)
			must(t, store.PruneFeed(t.Context(), c))
			return follower.CatchUp(t.Context(), c)
		}
		must(t, follower.Register(t.Context(), c))
		must(t, pause("a", store.FeedRetention-day))
		if err := pause("b", store.FeedRetention); !errors.Is(err, feed.ErrGap) || r.got() != "added a" {
			t.Errorf("the follower got %q, and the error %v", r.got(), err)
		}
	})
}
