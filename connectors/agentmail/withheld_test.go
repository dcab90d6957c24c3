package agentmail

import (
	"testing"
	"time"

	"github.com/skein/skein/connectors"
	fake "github.com/skein/skein/internal/agentmailtest"
)

var (
	pending  = fake.Armor{Status: "pending"}
	cleared  = fake.Armor{Status: "complete", Verdict: "clear"}
	flagged  = fake.Armor{Status: "complete", Verdict: "review"}
	released = fake.Armor{Status: "complete", Verdict: "review", Override: map[string]any{"by": "console"}}
)

func scanned(m fake.Message, armor fake.Armor) fake.Message {
	m.Armor = &armor
	return m
}

func TestLabelsWithdrawAndRestore(t *testing.T) {
	for _, label := range []string{"spam", "blocked", "unauthenticated", "trash", "agent-armor-held"} {
		for _, hidden := range [][]string{nil, {label}} {
			f := newFixture(t, Options{})
			f.AddKey(fake.Key, fake.Scope{Hidden: hidden})
			old := fill(f.Server, 2)
			f.Add(note("never", label))
			f.receive("message.received", "never")
			f.sync()
			f.holds(old...)
			f.requests(fake.GetMessage, 2)

			f.Label(bot, id(old[1]), label)
			f.sync()
			f.holds(old[0])
			f.Unlabel(bot, id(old[1]), label)
			f.sync()
			f.holds(old...)
		}
	}
}

func TestMailThatTurnsToSpamWhileQueued(t *testing.T) {
	f := newFixture(t, Options{})
	f.Add(note("a"))
	f.failIf(fake.Fault{Status: 429}, func(r fake.Request) bool { return r.Route == fake.GetMessage })
	_ = f.trySync()
	f.Fail(nil)
	f.Label(bot, id("a"), "spam")
	f.DropEvents(bot)
	f.sync()
	f.holds()
}

func TestLostPermissionRemovesNothing(t *testing.T) {
	f := newFixture(t, Options{Reconcile: time.Nanosecond})
	old := fill(f.Server, 3)
	f.Add(note("unsigned", "unauthenticated"))
	f.sync()
	f.AddKey(fake.Key, fake.Scope{Hidden: []string{"spam", "blocked", "unauthenticated", "trash"}})
	f.sync()
	f.holds(old...)

	f.AddKey(fake.Key, fake.Scope{Pod: "another"})
	f.restart(Options{Reconcile: time.Nanosecond})
	f.sync()
	f.holds(old...)
}

func TestScansBySync(t *testing.T) {
	f := newFixture(t, Options{})
	f.Add(note("newer")) // so that the others lie before the overlap
	for name, armor := range map[string]fake.Armor{"good": pending, "bad": pending, "lagging": flagged, "unscanned": {Status: "unavailable"}} {
		f.Add(dated(scanned(note(name), armor), monday))
	}
	f.sync()
	f.sync()
	f.holds("newer")

	f.Scan(bot, id("good"), cleared)
	f.Scan(bot, id("bad"), flagged)
	f.sync()
	f.holds("newer", "good")
	asked := f.Count(fake.BatchGet)
	f.sync()
	f.requests(fake.BatchGet, asked)

	f.Label(bot, id("bad"), "agent-armor-held")
	f.Scan(bot, id("bad"), released)
	f.Unlabel(bot, id("bad"), "agent-armor-held")
	f.sync()
	f.holds("newer", "good", "bad")
	f.requests(fake.GetMessage, 3)
}

func TestScansByWebhook(t *testing.T) {
	f := newFixture(t, Options{})
	f.Add(scanned(note("a"), pending))
	e := f.receive("message.received", "a")
	if err := f.fetch(e); connectors.RetryDelay(err) == 0 || connectors.IsPermanent(err) {
		t.Errorf("during the scan, got error %v", err)
	}
	f.holds()

	for _, step := range []struct {
		armor     fake.Armor
		eventType string
		want      []string
	}{
		{cleared, "", []string{"a"}},
		{flagged, "message.security.review", nil},
		{released, "message.security.override", []string{"a"}},
	} {
		if f.Scan(bot, id("a"), step.armor); step.eventType != "" {
			e = f.receive(step.eventType, "a")
		}
		if err := f.fetch(e); err != nil {
			t.Fatal(err)
		}
		f.holds(step.want...)
	}

	f.Add(scanned(note("b"), released))
	f.receive("message.received", "b")
	f.holds("a", "b")
}
