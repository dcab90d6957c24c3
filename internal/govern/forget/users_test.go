package forget_test

import (
	"testing"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/govern/forget"
	"github.com/skein/skein/internal/testkit/graphtest"
)

func TestAPersonTakesOnlyTheRejectsThatNameThem(t *testing.T) {
	s := newSite(t, graphtest.Open(t, t.TempDir()+"/skein.db"))
	_, err := s.Sync(connectors.Only(connectors.Batch{Rejects: []connectors.Reject{
		{Place: "inbox.mbox:2", Cause: "line 2 has a bad date"},
		{Place: "inbox.mbox:3", Cause: "the mail from reuben@example.com is damaged"},
		{Place: "inbox.mbox:5", Cause: "the mail from mary.ben@example.com to ben@example.com.au is damaged"},
		{Place: "backup_ben@example.com.gz:6", Cause: "the mail is damaged"},
		{Place: "inbox.mbox:4", Cause: "the mail from <ben@example.com> is damaged"},
		{Place: "sales", Cause: "the line of slack:U12 is damaged"},
		{Place: "sales", Cause: "the line of slack:U1 is damaged"},
	}}))
	s.must(err)
	for user, want := range map[string]int{"2": 0, "date": 0, "ben@example.com": 2, "slack:U1": 1} {
		s.remember("bot", memory.Input{Text: "Prefers tea.", User: user})
		equal(t, "the rejects of "+user, s.forget("person", user).Rejects, want)
	}
}

func TestTurnsAreNotListedAsMail(t *testing.T) {
	s := newSite(t, graphtest.Open(t, t.TempDir()+"/skein.db"))
	turn := graphtest.Line("turn", 1, "Noted.")
	turn.From = connectors.Address{Address: "role:assistant"}
	turn.User = "ada@example.com"
	turn.Role = "assistant"
	s.sync("in", "", turn, letter("a", 1, "ada", "one"))
	report, err := s.prepare(forget.Target{Type: "person", ID: turn.User}).Run(t.Context())
	s.must(err)
	if len(report.Senders) != 1 || report.Senders[0].Address.Address != turn.User || report.Predicted.Turns != 1 {
		t.Errorf("the report is %+v", report)
	}
}
