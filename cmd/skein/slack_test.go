package main

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/skein/skein/internal/testkit/graphtest"
	"github.com/skein/skein/internal/testkit/slacktest"
)

// newSlackSite has a source that polls and takes events, and one that takes events without a token.
func newSlackSite(t *testing.T, store graphtest.Store, workspace *slacktest.Server) *site {
	source := fmt.Sprintf("type = 'slack'\nbase_url = %q\nwebhook_secret_env = 'SIGNING'\n", workspace.URL)
	return newSite(t, store, "[sources.$team]\ntoken_env = 'TOKEN'\n"+source+"[sources.$events]\n"+source,
		"TOKEN="+slacktest.BotToken, "SIGNING="+slacktest.SigningSecret)
}

func (p *process) deliverSlack(source string, bodies ...[]byte) {
	p.Helper()
	for _, body := range bodies {
		// A busy machine can take longer than Slack waits, and Slack then sends it again.
		p.eventually("an acknowledgement", func() bool {
			status := p.send(source, body, slacktest.Sign(slacktest.SigningSecret, time.Now(), body))
			if status/100 != 2 && status != http.StatusServiceUnavailable {
				p.Fatalf("the event got %d", status)
			}
			return status/100 == 2
		})
	}
}

// lines returns each stored message as "Author: text".
func (s *site) lines() (lines []string) {
	for _, m := range s.c.All() {
		lines = append(lines, m.From.Name+": "+m.Text)
	}
	slices.Sort(lines)
	return lines
}

func (s *site) hasLines(want ...string) {
	s.Helper()
	if diff := cmp.Diff(want, s.lines()); diff != "" {
		s.Errorf("-want +got:\n%s", diff)
	}
}

// finds checks whether a search for a word has the message among its results.
func (s *site) finds(word string, m slacktest.Message, want bool) {
	s.Helper()
	if out := s.run(0, "search", word, "--mode", "keyword", "--by", "message", "--json"); strings.Contains(out, m.ID()) != want {
		s.Errorf("search %s, which is to find %s (%v):\n%s", word, m.ID(), want, out)
	}
}

func TestOneSlackHistoryByExportAPIAndEvents(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, store graphtest.Store) {
		workspace := slacktest.New(t)
		export := t.TempDir()
		workspace.SetChannel(slacktest.Channel{ID: "C0BOARD", Name: "board", Kind: "private_channel"})
		root := workspace.Post(slacktest.Message{Text: "<@U0BEN> which discount?"})
		reply := workspace.Post(slacktest.Message{Thread: root.TS, User: slacktest.Ben.ID, Text: "fifteen"})
		secret := workspace.Post(slacktest.Message{Text: "the password is swordfish"})
		private := workspace.Post(slacktest.Message{Channel: "C0BOARD", Text: "layoffs"})
		events := [][]byte{workspace.Event(reply), workspace.Event(root), workspace.Event(secret), workspace.Event(private)}
		if err := os.CopyFS(export, workspace.Export()); err != nil {
			t.Fatal(err)
		}
		s := newSlackSite(t, store, workspace)

		p := s.serve("$events", "--no-embed")
		p.deliverSlack("events", events...)
		s.hasLines(": @U0BEN which discount?", ": fifteen", ": the password is swordfish")
		s.run(0, "import", export, "--no-embed")
		s.run(0, "sync", "$team", "--no-embed")
		p.deliverSlack("events", events...)
		s.hasLines("Ada Park: @Ben Okafor which discount?", "Ada Park: the password is swordfish", "Ben Okafor: fifteen")
		for _, m := range s.c.All() {
			if len(m.Sightings) != 3 || m.ParentStored != (m.MessageID == reply.ID()) {
				t.Errorf("%s has the sightings %+v, and the place %+v", m.MessageID, m.Sightings, m.Placement)
			}
		}
		s.finds("swordfish", secret, true)

		// The delete comes by its event alone, and the edit by polling alone.
		p.deliverSlack("events", workspace.Delete(secret))
		s.finds("swordfish", secret, false)
		workspace.Edit(root, "<@U0BEN> which rebate?")
		s.run(0, "sync", "$team", "--no-embed")

		again := t.TempDir() // At a new path, the old export is not skipped as already read.
		if err := os.CopyFS(again, os.DirFS(export)); err != nil {
			t.Fatal(err)
		}
		s.run(0, "import", again, "--no-embed")
		p.deliverSlack("events", events...)
		p.stop()
		s.hasLines("Ada Park: @Ben Okafor which rebate?", "Ben Okafor: fifteen")
		s.finds("rebate", root, true)
		s.finds("discount", root, false)
		s.finds("swordfish", secret, false)
		s.run(0, "check")
	})
}

func TestSlackEventsAreCompletedWithNamesAndFiles(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, store graphtest.Store) {
		workspace := slacktest.New(t)
		workspace.SetChannel(slacktest.Channel{ID: "C0SALES", Name: "sales", NotJoined: true})
		s := newSlackSite(t, store, workspace)
		p := s.serve("$team", "--no-embed")
		s.eventually("the first pass", func() bool {
			runs := s.run(0, "runs", "$team", "--json")
			return strings.Count(runs, "last_success") >= 2 && strings.Contains(runs, "/invite")
		})

		m := workspace.Post(slacktest.Message{Text: "for <@U0BEN>", Files: []slacktest.File{{Name: "terms.txt", Type: "text/plain", Content: "A quarterly escalator."}}})
		p.deliverSlack("team", []byte(`{"type":"url_verification","challenge":"abc"}`), workspace.Event(m), workspace.Edit(m, "terms for <@U0BEN>"))
		s.eventually("the file's text", func() bool {
			return strings.Contains(s.run(0, "search", "escalator", "--mode", "keyword", "--json"), m.ID())
		})
		p.stop()
		s.hasLines("Ada Park: terms for @Ben Okafor")
	})
}
