package main

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/skein/skein/internal/testkit/agentmailtest"
	"github.com/skein/skein/internal/testkit/dovecottest"
	"github.com/skein/skein/internal/testkit/embeddertest"
	"github.com/skein/skein/internal/testkit/graphtest"
)

const inbox = "bot@example.com"

// hosted is [rawMail] as AgentMail has it.
func hosted(id, parent, text string) agentmailtest.Message {
	m := agentmailtest.Message{
		Inbox: inbox, ID: "<" + id + "@example.com>", From: "Ada Park <ada@example.com>", To: []string{inbox},
		Subject: "Lease", Text: text, Timestamp: time.Date(2026, 1, 5, 9, 0, 2, 0, time.UTC),
	}
	if parent != "" {
		m.InReplyTo = "<" + parent + "@example.com>"
	}
	return m
}

func (s *site) hasShape(want ...string) {
	s.Helper()
	if got := s.c.Shape(); !slices.Equal(slices.Sorted(slices.Values(got)), want) {
		s.Errorf("graph = %q, want %q", got, want)
	}
}

func TestOneThreadByWebhookIMAPAndBackfill(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, store graphtest.Store) {
		dovecot := dovecottest.Start(t)
		agents := agentmailtest.New(t)
		s := newSite(t, store, imapSource(dovecot)+agentMailSource(agents), "PASSWORD="+dovecot.Password)
		p := s.serve("--no-embed")
		s.eventually("the first pass", func() bool { return strings.Count(s.run(0, "runs", "$agents", "--json"), "last_success") == 1 })

		agents.Add(hosted("reply", "parent", "Friday is fine."))
		p.deliver("agents", agents.Event("message.received", inbox, "<reply@example.com>"))
		s.hasShape("reply@example.com -> (parent@example.com) in reply@example.com")

		dovecot.Deliver("INBOX", string(rawMail("parent", "", "Can we sign on Friday?")))
		s.awaitMessages(2)
		p.stop()

		agents.Add(hosted("parent", "", "Can we sign on Friday?"))
		dovecot.Deliver("Sent", string(rawMail("reply", "parent", "Friday is fine.")))
		s.run(0, "sync", "--no-embed")
		s.run(0, "sync", "$agents", "--from-start", "--no-embed")
		if stats := s.run(0, "stats", "--json"); !strings.Contains(stats, `"messages":2,"threads":1,"reply_edges":1,"placeholders":0`) {
			t.Errorf("stats = %s", stats)
		}
		for _, m := range s.c.All() {
			if len(m.Sightings) != 2 {
				t.Errorf("%s has the sightings %+v, want one of each source", m.MessageID, m.Sightings)
			}
		}
	})
}

func TestKillingTheDaemonLosesNoAcknowledgedEvent(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, store graphtest.Store) {
		s := newSite(t, store, hookSource)
		var (
			sent         atomic.Int64
			acknowledged sync.Map
		)
		event := func(n int64) []byte { return rawMail(fmt.Sprint(n), fmt.Sprint(n/4), fmt.Sprint("Event ", n)) }
		for range 3 {
			p := s.serve("--no-embed")
			enough := sent.Load() + 60
			var senders sync.WaitGroup
			for range 8 {
				senders.Go(func() {
					for n := sent.Add(1); p.post("hook", event(n))/100 == 2; n = sent.Add(1) {
						acknowledged.Store(fmt.Sprint(n, "@example.com"), true)
					}
				})
			}
			s.eventually("events to be sent", func() bool { return sent.Load() > enough })
			_ = p.end(os.Kill)
			senders.Wait()
		}
		for _, m := range s.c.All() {
			acknowledged.Delete(m.MessageID)
		}
		for lost := range acknowledged.Range {
			t.Errorf("%s was acknowledged and lost", lost)
		}

		// A sender repeats what it is unsure of.
		p := s.serve("--no-embed")
		for n := range sent.Load() {
			p.deliver("hook", event(n+1))
		}
		if n := len(s.c.Shape()); n != int(sent.Load()) {
			t.Errorf("%d messages from %d events", n, sent.Load())
		}
	})
}

func TestAFetchSurvivesARestart(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, store graphtest.Store) {
		agents := agentmailtest.New(t)
		// Backfill is out of the picture throughout.
		allow := func(route agentmailtest.Route) {
			agents.Fail(func(r agentmailtest.Request) (f agentmailtest.Fault) {
				if r.Route != route {
					f.Status = http.StatusServiceUnavailable
				}
				return f
			})
		}
		agents.Add(hosted("sent", "", "We accept."))
		allow("")
		s := newSite(t, store, agentMailSource(agents))
		p := s.serve("--no-embed")
		p.deliver("agents", agents.Event("message.sent", inbox, "<sent@example.com>"))
		_ = p.end(os.Kill)

		// A start without the key must not give the item up.
		keyless := *s
		keyless.env = append(slices.Clip(s.env), "KEY=")
		p = keyless.serve("--no-embed")
		s.eventually("the fault to show", func() bool { return strings.Contains(s.run(0, "runs", "$agents"), "NEEDS YOU") })
		_ = p.end(syscall.SIGTERM)

		allow(agentmailtest.GetMessage)
		p = s.serve("--no-embed")
		s.eventually("the body", func() bool { all := s.c.All(); return len(all) == 1 && all[0].OwnText == "We accept." })
		p.stop()
	})
}

func TestBadDeliveries(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, store graphtest.Store) {
		s := newSite(t, store, hookSource+"[sources.$agents]\ntype = 'agentmail'\nwebhook_secret_env = 'SECRET'\n"+
			"[sources.$unset]\ntype = 'webhook'\nwebhook_secret_env = 'NOT_SET'\n")
		p := s.serve("--no-embed")
		mail := rawMail("a", "", "Hello")
		for what, status := range map[string][2]int{
			"unsigned":          {p.send("hook", mail, http.Header{}), 401},
			"signed for others": {p.send("hook", mail, agentmailtest.Sign(agentmailtest.Secret, "id", time.Now(), nil)), 401},
			"bad JSON":          {p.post("agents", []byte(`{"event_type":`)), 400},
			"an export line":    {p.post("hook", []byte(`{"message_id":"a","text":"a","restore":{"format":1}}`)), 400},
			"too many messages": {p.post("hook", bytes.Repeat([]byte(`{"message_id":"a","text":"a"}`+"\n"), 1001)), 400},
			"an unknown event":  {p.post("agents", []byte(`{"event_type":"domain.verified"}`)) / 100, 2},
			"an unknown source": {p.post("other", mail), 404},
			"a secret not set":  {p.post("unset", mail), 503},
		} {
			if status[0] != status[1] {
				t.Errorf("%s got %d, want %d", what, status[0], status[1])
			}
		}
		s.eventually("the fault to show", func() bool { return strings.Contains(s.run(0, "runs", "$unset"), "NEEDS YOU: webhook_secret_env") })
		p.stop()
		s.hasShape()
	})
}

func TestNewMailIsFoundByMeaningUnasked(t *testing.T) {
	embeddertest.Default(t)
	folder := t.TempDir()
	s := newSite(t, ownStore(t), hookSource+fmt.Sprintf("[sources.$files]\ntype = 'files'\npaths = [%q]\n", folder))
	p := s.serve()
	p.deliver("hook", []byte(`{"message_id":"price","text":"I can take 15% off the regular price."}`))
	if err := os.WriteFile(filepath.Join(folder, "new.eml"), rawMail("roof", "", "Rain comes through the ceiling."), 0o600); err != nil {
		t.Fatal(err)
	}
	s.eventually("the vectors", func() bool { now := s.c.Now(); return now.Messages == 2 && now.Pending == 0 })
	for question, want := range map[string]string{"any discount?": "15% off", "leaking roof": "Rain comes"} {
		if out := s.run(0, "search", question, "--limit", "1"); !strings.Contains(out, want) {
			t.Errorf("search %q:\n%s", question, out)
		}
	}
	p.stop()
}

func TestSyncAgentMailWithoutAConfig(t *testing.T) {
	const inboxes = 300
	agents := agentmailtest.New(t)
	for i := range inboxes {
		m := hosted("a", "", "Hello")
		m.Inbox = fmt.Sprintf("bot%d@example.com", i)
		agents.Add(m)
	}
	agents.Fail(func(r agentmailtest.Request) agentmailtest.Fault {
		return agentmailtest.Fault{Status: map[int]int{7: 429, 19: 503, 31: 500}[r.N%97]}
	})
	graphtest.EachStore(t, func(t *testing.T, store graphtest.Store) {
		s := newSite(t, store, "", "AGENTMAIL_API_KEY="+agentmailtest.Key, "AGENTMAIL_BASE_URL="+agents.URL)
		if out := s.run(0, "sync", "agentmail", "--no-embed", "--collection", "${inbox}"); !strings.Contains(out, fmt.Sprintf("agentmail: %d new", inboxes)) {
			t.Errorf("sync:\n%s", out)
		}
		if out := s.run(0, "stats", "--json", "--collection", "$bot7@example.com"); !strings.Contains(out, `"messages":1,`) {
			t.Errorf("stats = %s", out)
		}
	})
}

func TestOneFailingSourceStopsNoOtherAndIsShown(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, store graphtest.Store) {
		sample, err := filepath.Abs("../../examples/sample.mbox")
		if err != nil {
			t.Fatal(err)
		}
		s := newSite(t, store, imapSource(dovecottest.Start(t))+fmt.Sprintf("[sources.$files]\ntype = 'files'\npaths = [%q, 'missing']\n", sample), "PASSWORD=wrong-password")
		out := s.run(1, "sync", "--no-embed") + s.run(0, "runs", "$imap") + s.run(0, "runs", "$files")
		if s.c.Now().Messages != 12 || strings.Count(out, "NEEDS YOU") != 2 || strings.Contains(out, "wrong-password") {
			t.Errorf("%d messages after:\n%s", s.c.Now().Messages, out)
		}
	})
}

func TestOnDeleteRemove(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, store graphtest.Store) {
		dovecot := dovecottest.Start(t)
		s := newSite(t, store, imapSource(dovecot)+"on_delete = 'remove'\n", "PASSWORD="+dovecot.Password)
		moved := dovecot.Deliver("INBOX", string(rawMail("b", "a", "Moved.")))
		deleted := dovecot.Deliver("INBOX", string(rawMail("a", "", "Deleted.")))
		s.run(0, "sync", "--no-embed")
		dovecot.Move("INBOX", moved, "Archive")
		dovecot.Expunge("INBOX", deleted)
		if out := s.run(0, "sync", "--no-embed"); !strings.Contains(out, "0 new") || !strings.Contains(out, "1 removed") {
			t.Errorf("sync:\n%s", out)
		}
		s.hasShape("b@example.com -> (a@example.com) in b@example.com")
	})
}
