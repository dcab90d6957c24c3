package agentmail

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/skein/skein/connectors"
	fake "github.com/skein/skein/internal/testkit/agentmailtest"
)

const bot = "bot@example.com"

var monday = time.Date(2026, 1, 5, 9, 0, 0, 0, time.UTC)

func id(name string) string { return "<" + name + "@example.com>" }

func note(name string, labels ...string) fake.Message {
	return fake.Message{
		Inbox: bot, ID: id(name), Labels: labels, From: "Ada Park <ada@example.com>", To: []string{bot},
		Subject: "Lease", Text: "Can we sign on Friday? Asking about " + name + ".",
	}
}

func dated(m fake.Message, at time.Time) fake.Message {
	m.Timestamp = at
	return m
}

// fill adds mails an hour apart, up to monday, and returns their names.
func fill(server *fake.Server, n int) (names []string) {
	for i := range n {
		names = append(names, fmt.Sprint("old", i))
		server.Add(dated(note(names[i]), monday.Add(-time.Duration(i)*time.Hour)))
	}
	return names
}

type itemKey struct{ collection, place, id string }

// A fixture is a connector between a fake AgentMail and a store in memory.
type fixture struct {
	*fake.Server
	t *testing.T
	c *Connector

	cursors  map[connectors.Stream]string
	messages map[itemKey]connectors.Message
	live     []string
	listings []connectors.Listing
	rejects  []connectors.Reject
	leftOut  int
}

func newFixture(t *testing.T, o Options) *fixture {
	t.Helper()
	f := &fixture{Server: fake.New(t), t: t, cursors: map[connectors.Stream]string{}, messages: map[itemKey]connectors.Message{}}
	f.restart(o)
	return f
}

// noKey stands for an empty APIKey, which otherwise means the fake's.
const noKey = " "

func (f *fixture) restart(o Options) {
	f.t.Helper()
	o.BaseURL = f.URL
	if o.APIKey == "" {
		o.APIKey = fake.Key
	}
	c, err := New(o)
	if err != nil {
		f.t.Fatal(err)
	}
	f.c = c
}

func (f *fixture) cursor(_ context.Context, s connectors.Stream) (string, error) {
	return f.cursors[s], nil
}

func (f *fixture) emit(_ context.Context, b connectors.Batch) error {
	key := func(s connectors.Sighting) itemKey { return itemKey{b.Stream.Collection, s.Place, s.ProviderID} }
	f.cursors[b.Stream] = b.Cursor
	for _, m := range b.Messages {
		f.messages[key(m.Sighting)] = m
		if b.Live {
			f.live = append(f.live, m.ID)
		}
	}
	for _, s := range b.Changed {
		if m, known := f.messages[key(s)]; known {
			m.Sighting = s
			f.messages[key(s)] = m
		} else {
			b.OnUnknown(s)
		}
	}
	for _, s := range b.Withdrawn {
		delete(f.messages, key(s))
	}
	for _, l := range b.Listings {
		maps.DeleteFunc(f.messages, func(k itemKey, _ connectors.Message) bool {
			return k.place == l.Place && !slices.Contains(l.ProviderIDs, k.id)
		})
	}
	f.leftOut += b.LeftOut
	f.listings = append(f.listings, b.Listings...)
	f.rejects = append(f.rejects, b.Rejects...)
	return nil
}

func (f *fixture) trySync() error { return f.c.Sync(f.t.Context(), f.cursor, f.emit) }

func (f *fixture) sync() {
	f.t.Helper()
	if err := f.trySync(); err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) turn() (connectors.Turn, error) {
	return f.c.SyncPart(f.t.Context(), connectors.Stream{Name: bot}, f.cursor, f.emit)
}

// receive commits the event about a mail, but fetches nothing.
func (f *fixture) receive(eventType, name string) connectors.Event {
	f.t.Helper()
	e, err := f.c.Receive("application/json", f.Event(eventType, bot, id(name)))
	if err != nil {
		f.t.Fatal(err)
	}
	_ = f.emit(f.t.Context(), e.Batch)
	return e
}

func (f *fixture) fetch(e connectors.Event) error {
	f.t.Helper()
	if len(e.Fetch) != 1 {
		f.t.Fatalf("the event has %d items to fetch, want 1", len(e.Fetch))
	}
	batch, err := f.c.Fetch(f.t.Context(), e.Fetch[0])
	if err != nil {
		return err
	}
	return f.emit(f.t.Context(), batch)
}

func (f *fixture) message(name string) connectors.Message {
	return f.messages[itemKey{"", bot, id(name)}]
}

// holds checks the stored mails' names, each behind its collection if it has one.
func (f *fixture) holds(want ...string) {
	f.t.Helper()
	var got []string
	for key, m := range f.messages {
		got = append(got, strings.TrimSpace(key.collection+" "+strings.TrimSuffix(m.ID, "@example.com")))
	}
	slices.Sort(got)
	if diff := cmp.Diff(slices.Sorted(slices.Values(want)), got); diff != "" {
		f.t.Fatalf("stored mail (-want +got):\n%s", diff)
	}
}

func (f *fixture) requests(route fake.Route, want int) {
	f.t.Helper()
	if got := f.Count(route); got != want {
		f.t.Errorf("%d requests of %s, want %d", got, route, want)
	}
}

// failIf answers with the fault to each request that matches.
func (f *fixture) failIf(fault fake.Fault, match func(fake.Request) bool) {
	f.Fail(func(r fake.Request) fake.Fault {
		if match(r) {
			return fault
		}
		return fake.Fault{}
	})
}
