package agentmail

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/skein/skein/connectors"
	fake "github.com/skein/skein/internal/testkit/agentmailtest"
)

func large(name string) fake.Message {
	m := note(name)
	m.Text = strings.Repeat("word ", fake.MaxEventBody/4) + "end"
	return m
}

func TestWebhookAndBackfillAgree(t *testing.T) {
	f := newFixture(t, Options{})
	f.Add(note("a"))
	e := f.receive("message.received", "a")
	f.sync()
	f.requests(fake.GetMessage, 0)

	clear(f.messages)
	clear(f.cursors)
	f.sync()
	m := f.message("a")
	if diff := cmp.Diff(connectors.Event{Batch: connectors.Batch{Live: true, Messages: []connectors.Message{m}}}, e); diff != "" {
		t.Errorf("-backfill +webhook:\n%s", diff)
	}
	if m.ID != "a@example.com" || m.Sighting.AsOf.IsZero() {
		t.Errorf("got id %q as of %v", m.ID, m.Sighting.AsOf)
	}
}

func TestOmittedBodyIsFetched(t *testing.T) {
	for key, route := range map[string]fake.Route{fake.Key: fake.GetMessage, noKey: fake.Download} {
		f := newFixture(t, Options{APIKey: key})
		f.Add(large("a"))
		e := f.receive("message.received", "a")
		if stub := f.message("a"); !stub.Partial || stub.Text != "" || stub.Subject != "Lease" {
			t.Errorf("the stub is %+v", stub)
		}
		f.restart(Options{APIKey: key})
		if err := f.fetch(e); err != nil {
			t.Fatal(err)
		}
		if m := f.message("a"); m.Partial || m.Text != large("a").Text || m.From.Name != "Ada Park" || m.Sighting.AsOf.IsZero() {
			t.Errorf("by %s: partial %t, %d bytes, from %v", route, m.Partial, len(m.Text), m.From)
		}
		f.requests(route, 1)
	}
}

func TestLinksToBodies(t *testing.T) {
	f := newFixture(t, Options{APIKey: noKey})
	f.Add(large("a"))
	e := f.receive("message.received", "a")

	secure, err := New(Options{BaseURL: strings.Replace(f.URL, "http:", "https:", 1)})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := secure.Fetch(t.Context(), e.Fetch[0]); !connectors.IsPermanent(err) || !errors.Is(err, errBadLink) {
		t.Errorf("a plain link gave error %v", err)
	}
	f.requests(fake.Download, 0)

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := f.c.Fetch(cancelled, e.Fetch[0]); !errors.Is(err, context.Canceled) || strings.Contains(err.Error(), "signature") {
		t.Errorf("a failed download gave error %v", err)
	}
	f.Expire()
	if err := f.fetch(e); !connectors.IsPermanent(err) || !strings.Contains(err.Error(), "expired") {
		t.Errorf("an expired link gave error %v", err)
	}
}

func TestSentMailIsFetched(t *testing.T) {
	f := newFixture(t, Options{})
	f.Add(note("a", "sent"))
	e := f.receive("message.sent", "a")
	f.holds()
	for status, permanent := range map[int]bool{401: false, 429: false, 500: false, 404: true} {
		f.Fail(func(fake.Request) fake.Fault { return fake.Fault{Status: status} })
		if err := f.fetch(e); err == nil || connectors.IsPermanent(err) != permanent {
			t.Errorf("%d: got error %v, want permanent %t", status, err, permanent)
		}
	}
	f.Fail(nil)
	if err := f.fetch(e); err != nil {
		t.Fatal(err)
	}
	f.holds("a")

	f.restart(Options{APIKey: noKey})
	if err := f.fetch(e); !errors.Is(err, errNoKey) {
		t.Errorf("without a key, got error %v", err)
	}
}

func TestEventsFindTheirCollection(t *testing.T) {
	f := newFixture(t, Options{Collection: "{inbox}"})
	f.AddInbox(bot, "acme")
	f.Add(note("a"))
	f.receive("message.received", "a")
	f.holds(bot + " a")
	f.receive("message.received.spam", "a")
	f.holds()

	f.restart(Options{Collection: "customer-{pod}"})
	e := f.receive("message.received", "a")
	f.holds()
	if e.Fetch[0].Hint != "" {
		t.Error("the mail waits outside its collection")
	}
	if err := f.fetch(e); err != nil {
		t.Fatal(err)
	}
	f.holds("customer-acme a")
}

func TestEventsOfNoInterest(t *testing.T) {
	f := newFixture(t, Options{Inboxes: []string{"Bot@Example.com"}, Since: monday})
	other := note("a")
	other.Inbox = "other@example.com"
	f.Add(other)
	f.Add(dated(note("old"), monday.Add(-time.Second)))
	f.Add(scanned(note("a"), cleared))
	for _, body := range [][]byte{
		f.Event("message.received", other.Inbox, id("a")),
		f.Event("message.received", bot, id("old")),
		f.Event("message.sent", bot, id("old")),
		f.Event("message.security.completed", bot, id("a")),
		f.Event("message.opened", bot, id("a")),
		[]byte(`{"event_type":"calendar.event.created","message":"of another shape","send":7}`),
	} {
		if e, err := f.c.Receive("", body); err != nil || !reflect.ValueOf(e).IsZero() {
			t.Errorf("%s: got %+v and error %v", body, e, err)
		}
	}
	f.receive("message.received", "a")
	f.holds("a")
}

func TestMalformedEvents(t *testing.T) {
	f := newFixture(t, Options{})
	for _, body := range []string{
		``, `{"event_type":`, `[]`, `{"event_type":"message.received"}`,
		`{"event_type":"message.sent","send":{"inbox_id":"a"}}`, strings.Repeat("[", 1<<20),
	} {
		if _, err := f.c.Receive("", []byte(body)); err == nil {
			t.Errorf("%.50s was accepted", body)
		}
	}
}

func TestOddEventsAreSalvaged(t *testing.T) {
	f := newFixture(t, Options{})
	f.Add(note("a"))
	usual := f.Event("message.received", bot, id("a"))
	from := `"from":"Ada Park \u003cada@example.com\u003e"`
	for _, tt := range []struct {
		old, odd string
		partial  bool
	}{
		{from, `"from_":"Ada Park <ada@example.com>"`, false},
		{from, `"from_":["Ada Park <ada@example.com>"],"something":{"new":1}`, false},
		{`"timestamp":"`, `"timestamp":"yesterday`, false},
		{`"subject":"Lease"`, `"subject":7`, true},
	} {
		e, err := f.c.Receive("", bytes.Replace(usual, []byte(tt.old), []byte(tt.odd), 1))
		if err != nil || !bytes.Contains(usual, []byte(tt.old)) {
			t.Fatalf("%s: error %v", tt.odd, err)
		}
		if m := e.Batch.Messages[0]; m.From.Address != "ada@example.com" || m.Text != note("a").Text || m.Partial != tt.partial {
			t.Errorf("%s: got %+v", tt.odd, m)
		}
	}
}

func TestWait(t *testing.T) {
	chosen := []string{bot, "later@example.com"}
	for n := range 20 {
		chosen = append(chosen, fmt.Sprint(n))
	}
	f := newFixture(t, Options{WebSocket: true, Collection: "{pod}", Inboxes: chosen})
	f.AddInbox(bot, "acme")
	news := make(chan connectors.Stream, 10)
	ended := make(chan error, 1)
	expect := func(want connectors.Stream) {
		t.Helper()
		select {
		case got := <-news:
			if got != want {
				t.Fatalf("news of %+v, want %+v", got, want)
			}
		case err := <-ended:
			t.Fatal(err)
		}
	}
	go func() { ended <- f.c.Wait(t.Context(), func(s connectors.Stream) { news <- s }) }()
	expect(connectors.Stream{})

	f.Add(note("before the inboxes are listed"))
	expect(connectors.Stream{})
	if _, err := f.c.Parts(t.Context(), f.cursor, f.emit); err != nil {
		t.Fatal(err)
	}
	f.Add(fake.Message{Inbox: "unchosen@example.com", ID: id("a")})
	f.Add(note("b", "sent"))
	expect(connectors.Stream{Name: bot, Collection: "acme"})
	f.Add(fake.Message{Inbox: "later@example.com", ID: id("c")})
	expect(connectors.Stream{})

	f.DropSockets()
	if err := <-ended; err == nil || connectors.IsPermanent(err) {
		t.Errorf("a lost connection gave error %v", err)
	}
}

func TestWaitRefusals(t *testing.T) {
	f := newFixture(t, Options{})
	if err := f.c.Wait(t.Context(), nil); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("turned off, got error %v", err)
	}
	f.restart(Options{WebSocket: true, APIKey: "am_wrong"})
	if err := f.c.Wait(t.Context(), nil); !connectors.IsPermanent(err) || strings.Contains(err.Error(), "am_wrong") {
		t.Errorf("with a wrong key, got error %v", err)
	}
	f.restart(Options{WebSocket: true})
	ctx, cancel := context.WithCancel(t.Context())
	if err := f.c.Wait(ctx, func(connectors.Stream) { cancel() }); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled, got error %v", err)
	}
	if got := socketURL("https://api.agentmail.eu/v0"); got != "wss://ws.agentmail.eu/v0" {
		t.Errorf("the EU's WebSocket is at %s", got)
	}
}
