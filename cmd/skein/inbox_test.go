package main

import (
	"strings"
	"testing"

	"github.com/skein/skein/internal/testkit/agentmailtest"
	"github.com/skein/skein/internal/testkit/dovecottest"
	"github.com/skein/skein/internal/testkit/graphtest"
	"github.com/skein/skein/internal/testkit/slacktest"
)

func (s *site) prints(want string, args ...string) {
	s.Helper()
	if out := s.run(0, args...); !strings.Contains(out, want) {
		s.Errorf("skein %v lacks %q:\n%s", args, want, out)
	}
}

func TestAnAgentMailInboxIsAnOwnAddress(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, store graphtest.Store) {
		question := hosted("question", "", "Is Friday fine?")
		question.ReplyTo = []string{"Desk <desk@example.com>"}
		agents := agentmailtest.New(t)
		agents.Add(question)
		s := newSite(t, store, agentMailSource(agents))
		s.run(0, "sync", "--no-embed")
		s.prints(question.Inbox+" (from the source ", "policy")
		s.prints("(1 message, unanswered)", "threads")
		s.prints("Desk <desk@example.com>", "show", "question@example.com")

		s.run(0, "policy", "set", "--not-me", question.Inbox)
		s.prints("(1 message)", "threads")
	})
}

func TestAnIMAPLoginIsAnOwnAddress(t *testing.T) {
	dovecot := dovecottest.Start(t)
	dovecot.Deliver("INBOX", "From: eve@example.org\nTo: "+dovecot.User+"\nMessage-ID: <lunch@example.org>\n\nLunch?\n")
	s := newSite(t, ownStore(t), imapSource(dovecot), "PASSWORD="+dovecot.Password)
	s.run(0, "sync", "--no-embed")
	s.prints(dovecot.User+" (from the source ", "policy")
	s.prints("(1 message, unanswered)", "threads", "is:unanswered")
}

func TestSlacksOwnUserIsAnOwnAddressAndSoIsTheirMail(t *testing.T) {
	workspace := slacktest.New(t)
	workspace.Post(slacktest.Message{User: slacktest.Ada.ID, Text: "Which discount?"})
	s := newSlackSite(t, ownStore(t), workspace)
	s.run(0, "sync", "--no-embed")
	s.prints(`"me_from_sources":[{"address":"slack:U0ADA"`, "policy", "--json")
	s.runJSON(0, `{"message_id":"m","text":"Lunch?","from":"eve@example.org","to":"ada@example.com"}`, "import", "-", "--no-embed")
	s.prints("(1 message, unanswered)", "threads")
	s.prints("(1 message, awaiting)", "threads")
}

func TestReplyToInJSONIsAnAddressOrIsIgnored(t *testing.T) {
	s := newSite(t, ownStore(t), "")
	s.runJSON(0, `{"message_id":"mail","text":"One.","reply_to":"Desk <Desk@example.com>"}
{"message_id":"parent","text":"Two.","reply_to":17}
{"message_id":"odd","text":"Three.","reply_to":[true]}
`, "import", "-", "--no-embed")
	s.prints(`"reply_to":[{"address":"desk@example.com","name":"Desk"}]`, "show", "mail", "--json")
	for _, id := range []string{"parent", "odd"} {
		if out := s.run(0, "show", id, "--json"); strings.Contains(out, "reply_to") {
			t.Errorf("%s has a Reply-To: %s", id, out)
		}
	}
}
