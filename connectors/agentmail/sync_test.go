package agentmail

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/connectors/connectortest"
	fake "github.com/skein/skein/internal/testkit/agentmailtest"
)

func TestConformance(t *testing.T) {
	connectortest.Run(t, func(t *testing.T) connectortest.Source {
		f := newFixture(t, Options{})
		want := func(names ...string) (all []connectors.Message) {
			for _, name := range names {
				all = append(all, connectors.Message{Kind: connectors.Email, ID: name + "@example.com", Text: note(name).Text})
			}
			return all
		}
		other := note("other")
		other.Inbox = "other@example.com"
		f.Add(other)
		f.Add(note("junk", "spam"))
		return connectortest.Source{
			New:  func() connectors.Connector { f.restart(Options{Collection: "{inbox}"}); return f.c },
			Want: want(append(fill(f.Server, pageSize+5), "other")...),
			Add:  func() []connectors.Message { f.Add(note("new")); return want("new") },
		}
	})
}

func TestEveryInboxGetsItsCollection(t *testing.T) {
	f := newFixture(t, Options{Collection: "{pod}/{inbox}"})
	var want []string
	add := func(n int) {
		m := note("to-all")
		pod := fmt.Sprint("pod", n%7)
		m.Inbox = fmt.Sprintf("agent+%d@example.com", n)
		f.AddInbox(m.Inbox, pod)
		f.Add(m)
		want = append(want, pod+"/"+m.Inbox+" to-all")
	}
	for n := range 300 {
		add(n)
	}
	f.sync()
	f.holds(want...)

	listed := f.Count(fake.ListMessages)
	fed := f.Count(fake.ListEvents)
	add(300)
	f.sync()
	f.holds(want...)
	f.requests(fake.GetMessage, 301)
	f.requests(fake.ListMessages, listed+301)
	f.requests(fake.ListEvents, fed+301)
	f.requests(fake.BatchGet, 0)

	threads := map[string]bool{}
	for _, m := range f.messages {
		threads[m.ProviderThread] = true
	}
	if len(threads) != 301 {
		t.Errorf("%d threads: inboxes that use the same thread id collide", len(threads))
	}
}

func TestWhichInboxesAreParts(t *testing.T) {
	tests := []struct {
		name    string
		scope   fake.Scope
		options Options
		want    []string
	}{
		{"organization", fake.Scope{}, Options{}, []string{"c", "b", "a"}},
		{"pod", fake.Scope{Pod: "one"}, Options{}, []string{"b", "a"}},
		{"inbox", fake.Scope{Inbox: "b"}, Options{}, []string{"b"}},
		{"chosen", fake.Scope{}, Options{Inboxes: []string{"a", "c", "a"}}, []string{"a", "c"}},
		{"no key", fake.Scope{}, Options{APIKey: noKey}, nil},
	}
	for _, tt := range tests {
		f := newFixture(t, tt.options)
		f.AddKey(fake.Key, tt.scope)
		f.AddInbox("a", "one")
		f.AddInbox("b", "one")
		f.AddInbox("c", "two")
		parts, err := f.c.Parts(t.Context(), f.cursor, f.emit)
		if err != nil || !slices.EqualFunc(parts, tt.want, func(p connectors.Stream, name string) bool { return p.Name == name }) {
			t.Errorf("%s: got %v and error %v, want %v", tt.name, parts, err, tt.want)
		}
	}
}

func TestMissingInboxFailsAlone(t *testing.T) {
	for _, collection := range []string{"default", "{pod}"} {
		f := newFixture(t, Options{Collection: collection, Inboxes: []string{"typo@example.com", bot}})
		f.Add(note("a"))
		if err := f.trySync(); !connectors.IsPermanent(err) || !strings.HasPrefix(err.Error(), "typo@example.com: ") {
			t.Errorf("%s: got error %v", collection, err)
		}
		f.holds("default a")
	}
}

func TestIDsAreEscaped(t *testing.T) {
	f := newFixture(t, Options{})
	const name = "a/../b+c=%41?#&é"
	f.Add(note(name))
	f.sync()
	f.holds(name)
}

func TestNewMailComesBeforeBackfill(t *testing.T) {
	f := newFixture(t, Options{})
	old := fill(f.Server, 3*pageSize)
	if turn, err := f.turn(); err != nil || !turn.More {
		t.Fatalf("got %+v and error %v, want another turn", turn, err)
	}
	f.holds(old[:pageSize]...)
	f.Add(note("new"))
	if _, err := f.turn(); err != nil {
		t.Fatal(err)
	}
	f.holds(slices.Concat(old[:2*pageSize], []string{"new"})...)
	if !slices.Equal(f.live, []string{"new@example.com"}) {
		t.Errorf("live mail is %q", f.live)
	}
}

func TestMailOutOfOrderIsFound(t *testing.T) {
	f := newFixture(t, Options{})
	f.AddInbox(bot, "default")
	f.sync()
	f.Add(note("first"))
	f.Add(dated(note("future"), time.Now().AddDate(5, 0, 0)))
	f.sync()

	f.Add(dated(note("late"), time.Now().Add(-overlap/2)))
	f.failIf(fake.Fault{Status: 500}, func(r fake.Request) bool { return r.Route == fake.ListEvents })
	if f.trySync() == nil {
		t.Error("the feed's failure was hidden")
	}
	f.holds("first", "future", "late") // The overlap alone finds it.

	f.Fail(nil)
	f.Add(dated(note("backdated"), monday))
	f.sync()
	f.holds("first", "future", "late", "backdated")
	f.requests(fake.GetMessage, 4)
}

func TestFloodOfNewMail(t *testing.T) {
	f := newFixture(t, Options{})
	f.Add(note("first"))
	f.sync()
	names := []string{"first"}
	for i := range 2*pageSize + 50 {
		names = append(names, fmt.Sprint(i))
		f.Add(dated(note(names[i+1]), time.Now().Truncate(time.Minute)))
	}
	f.sync()
	f.holds(names...)
	f.requests(fake.GetMessage, len(names))
}

func TestAfter(t *testing.T) {
	f := newFixture(t, Options{Since: monday.Add(-2 * time.Hour), Reconcile: time.Nanosecond})
	old := fill(f.Server, 6)
	f.sync()
	f.Label(bot, id(old[5]), "done")
	f.sync()
	f.holds(old[:3]...)
	if last := f.listings[len(f.listings)-1]; len(last.ProviderIDs) != len(old) {
		t.Errorf("the listing is filtered: %q", last.ProviderIDs)
	}

	f.restart(Options{})
	f.sync()
	f.holds(old...)
	f.requests(fake.GetMessage, len(old))
}

func TestLabelChanges(t *testing.T) {
	f := newFixture(t, Options{})
	old := fill(f.Server, pageSize+20)
	f.sync()
	for _, name := range old {
		f.Label(bot, id(name), "done")
		f.Unlabel(bot, id(name), "unread")
	}
	f.sync()
	for _, name := range old {
		if got := f.message(name).Sighting.Labels; !slices.Equal(got, []string{"received", "done"}) {
			t.Fatalf("%s has the labels %q", name, got)
		}
	}
	f.requests(fake.GetMessage, len(old))
	if len(f.listings) > 0 {
		t.Error("it took a reconciliation")
	}
}

func TestGapInTheFeedBringsAReconciliation(t *testing.T) {
	f := newFixture(t, Options{})
	old := fill(f.Server, 3)
	f.sync()
	f.Label(bot, id(old[2]), "spam")
	f.DropEvents(bot)
	f.sync()
	f.sync()
	f.holds(old[:2]...)
	if len(f.listings) != 1 {
		t.Errorf("%d reconciliations, want 1", len(f.listings))
	}
}

func TestReconciliationFindsDeletions(t *testing.T) {
	f := newFixture(t, Options{})
	old := fill(f.Server, pageSize+20)
	f.sync()
	f.Delete(bot, id(old[0]))
	f.sync()
	f.holds(old...) // None is due yet.

	f.restart(Options{Reconcile: time.Nanosecond})
	before := time.Now()
	for _, fault := range []fake.Fault{{Status: 500}, {Status: 403}, {Status: 404}, {Status: 200, Body: "{}"}, {Status: 200, Body: `{"messages":[{}]}`}} {
		f.failIf(fault, func(r fake.Request) bool { return r.PageToken != "" })
		if err := f.trySync(); err == nil && len(f.rejects) == 0 || len(f.listings) > 0 {
			t.Fatalf("%+v: got error %v and %d listings", fault, err, len(f.listings))
		}
	}
	f.Fail(nil)
	f.sync()
	f.holds(old[1:]...)
	if started := f.listings[0].Started; started.Before(before) {
		t.Errorf("the listing started at %v", started)
	}
}
