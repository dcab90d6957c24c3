package agentmail

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skein/skein/connectors"
	fake "github.com/skein/skein/internal/testkit/agentmailtest"
)

var (
	pending     = fake.Armor{Status: "pending"}
	cleared     = fake.Armor{Status: "complete", Verdict: "clear"}
	flagged     = fake.Armor{Status: "complete", Verdict: "review"}
	unavailable = fake.Armor{Status: "unavailable"}
	released    = fake.Armor{Status: "complete", Verdict: "review", Override: map[string]any{"by": "console"}}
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

// forReview checks which of the stored mails the gate is told to hold.
func (f *fixture) forReview(want ...string) {
	f.t.Helper()
	var got []string
	for _, m := range f.messages {
		if m.Verdict != "" {
			got = append(got, strings.TrimSuffix(m.ID, "@example.com"))
		}
	}
	slices.Sort(got)
	if !slices.Equal(got, want) {
		f.t.Errorf("mail with a verdict is %q, want %q", got, want)
	}
}

func TestScansBySync(t *testing.T) {
	f := newFixture(t, Options{})
	f.Add(note("newer")) // so that the others lie before the overlap
	for name, armor := range map[string]fake.Armor{"good": pending, "bad": pending, "monitored": flagged, "unscanned": unavailable} {
		f.Add(dated(scanned(note(name), armor), monday))
	}
	f.sync()
	f.sync()
	f.holds("newer", "monitored", "unscanned")
	f.forReview("monitored", "unscanned")

	f.Scan(bot, id("good"), cleared)
	f.Scan(bot, id("bad"), flagged)
	f.Label(bot, id("bad"), "agent-armor-held")
	f.sync()
	f.holds("newer", "monitored", "unscanned", "good")
	asked := f.Count(fake.BatchGet)
	f.sync()
	f.requests(fake.BatchGet, asked)

	f.Scan(bot, id("bad"), released)
	f.Unlabel(bot, id("bad"), "agent-armor-held")
	f.sync()
	f.holds("newer", "monitored", "unscanned", "good", "bad")
	f.forReview("monitored", "unscanned")
	f.requests(fake.GetMessage, 5)
}

func TestScansByWebhook(t *testing.T) {
	f := newFixture(t, Options{})
	f.Add(scanned(note("a"), pending))
	e := f.receive("message.received", "a")
	if err := f.fetch(e); connectors.RetryDelay(err) == 0 || connectors.IsPermanent(err) {
		t.Errorf("during the scan, got error %v", err)
	}
	f.holds()

	complete := func(e connectors.Event) {
		t.Helper()
		if err := f.fetch(e); err != nil {
			t.Fatal(err)
		}
	}
	f.Scan(bot, id("a"), flagged)
	complete(e)
	f.forReview("a")

	f.Label(bot, id("a"), "agent-armor-held")
	complete(f.receive("message.security.review", "a"))
	f.holds()

	f.Scan(bot, id("a"), released)
	f.Unlabel(bot, id("a"), "agent-armor-held")
	complete(f.receive("message.security.override", "a"))
	f.holds("a")
	f.forReview()

	f.Add(scanned(note("b"), released))
	f.receive("message.received", "b")
	f.holds("a", "b")
}

func TestWithoutAKeyUnclearedMailGoesToReview(t *testing.T) {
	f := newFixture(t, Options{APIKey: noKey})
	for name, armor := range map[string]fake.Armor{"a": pending, "b": flagged, "c": unavailable, "d": cleared} {
		f.Add(scanned(note(name), armor))
		f.receive("message.received", name)
	}
	f.holds("a", "b", "c", "d")
	f.forReview("a", "b", "c")
}

func TestAKeyThatMayNotAskForRestrictedMail(t *testing.T) {
	f := newFixture(t, Options{Reconcile: time.Nanosecond})
	f.AddKey(fake.Key, fake.Scope{Hidden: []string{"spam"}, RefusesFlags: true})
	old := fill(f.Server, pageSize+1)
	f.Add(note("scam", "spam"))
	f.sync()
	f.holds(old...)

	f.Label(bot, id(old[0]), "spam")
	f.Label(bot, id(old[1]), "trash")
	f.Add(note("new"))
	f.sync()
	f.holds(append(old[2:], "new")...)
}

func TestMailThatStaysOutIsCountedOnce(t *testing.T) {
	f := newFixture(t, Options{Reconcile: time.Nanosecond})
	f.Add(note("a"))
	f.Add(note("old scam", "spam"))
	f.sync()
	f.Add(note("new scam", "spam", "unauthenticated"))
	f.sync()
	f.sync()
	if f.leftOut != 2 {
		t.Errorf("%d mails are counted as left out, want 2", f.leftOut)
	}
}

func TestAnOlderReadersInboxIsReadAgain(t *testing.T) {
	f := newFixture(t, Options{})
	f.Add(dated(note("stored"), monday))
	f.Add(dated(scanned(note("dropped"), unavailable), monday))
	f.Add(note("newest"))
	f.sync()
	delete(f.messages, itemKey{"", bot, id("dropped")})
	stream := connectors.Stream{Name: bot}
	f.cursors[stream] = regexp.MustCompile(`"reader":\d+,`).ReplaceAllString(f.cursors[stream], "")

	f.sync()
	f.sync()
	f.holds("stored", "dropped", "newest")
	f.requests(fake.GetMessage, 2*3)
}
