package main

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/skein/skein/internal/testkit/agentmailtest"
	"github.com/skein/skein/internal/testkit/dovecottest"
	"github.com/skein/skein/internal/testkit/graphtest"
	"github.com/skein/skein/internal/testkit/slacktest"
)

const mailWithTerms = `From: ada@example.com
Message-ID: <imap@example.com>
Content-Type: multipart/mixed; boundary=b

--b

The terms.
--b
Content-Disposition: attachment; filename=terms.txt

Net 30 by IMAP
--b--
`

func TestFilesAreFetchedFromEachSourceByEachDoor(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, store graphtest.Store) {
		dovecot := dovecottest.Start(t)
		uid := dovecot.Deliver("INBOX", mailWithTerms)
		agents := agentmailtest.New(t)
		byAPI := hosted("hosted", "", "The terms.")
		byAPI.Attachments = []agentmailtest.Attachment{
			{Name: "terms.txt", Type: "text/plain", Size: 19, Content: []byte("Net 30 by AgentMail")},
			{Name: "kiln.png", Type: "image/png", Size: 5, Content: []byte("photo")},
		}
		agents.Add(byAPI)
		workspace := slacktest.New(t)
		line := workspace.Post(slacktest.Message{Text: "<@U0BEN> the terms", Files: []slacktest.File{
			{Name: "terms.txt", Type: "text/plain", Content: "Net 30 by Slack"},
			{Name: "kiln.png", Type: "image/png", Content: "photo"},
		}})
		slackSource := fmt.Sprintf("[sources.$slack]\ntype = 'slack'\nbase_url = %q\ntoken_env = 'TOKEN'\n", workspace.URL)
		s := newSite(t, store, imapSource(dovecot)+agentMailSource(agents)+slackSource,
			"PASSWORD="+dovecot.Password, "TOKEN="+slacktest.BotToken)
		s.run(0, "sync", "--no-embed")
		key := s.adminKey()
		call := s.stdio(nil)
		p := s.serve("--no-embed")

		for _, tc := range []struct{ id, attachment, want string }{
			{"imap@example.com", "terms.txt", "Net 30 by IMAP"},
			{"hosted@example.com", "1", "Net 30 by AgentMail"},
			{"hosted@example.com", "2", "photo"},
			{line.ID(), "1", "Net 30 by Slack"},
			{line.ID(), "2", "photo"},
		} {
			if got := s.run(0, "attachment", tc.id, tc.attachment); got != tc.want {
				t.Errorf("%v by command: %q", tc, got)
			}
			if _, got := p.ask("GET /v1/messages/"+tc.id+"/attachments/"+tc.attachment, key, ""); got != tc.want {
				t.Errorf("%v by HTTP: %q", tc, got)
			}
			if got, _ := call("get_message", map[string]any{"id": tc.id, "file": tc.attachment}); !strings.Contains(got, tc.want) {
				t.Errorf("%v by MCP: %q", tc, got)
			}
		}
		for _, id := range []string{"imap@example.com", "hosted@example.com"} {
			if raw := s.run(0, "raw", id); !strings.Contains(raw, "Message-ID: <"+id+">") {
				t.Errorf("the raw form of %s is %q", id, raw)
			}
		}
		if flags := fmt.Sprint(dovecot.Flags("INBOX", uid)); strings.Contains(flags, "Seen") {
			t.Errorf("the mail now has the flags %s", flags)
		}

		down := agentmailtest.Fault{Status: http.StatusBadGateway}
		agents.Fail(func(agentmailtest.Request) agentmailtest.Fault { return down })
		status, answer := p.ask("GET /v1/messages/hosted@example.com/raw", key, "")
		if status != http.StatusServiceUnavailable || !strings.Contains(answer, "cannot be reached") {
			t.Errorf("while the source is down: %d %s", status, answer)
		}
		text, failed := s.stdio([]string{"PASSWORD=wrong"})("get_message", map[string]any{"id": "imap@example.com", "file": "raw"})
		if !failed || !strings.Contains(text, "cannot be reached") || strings.Contains(text, "sign in") {
			t.Errorf("with a wrong password: %s", text)
		}
	})
}
