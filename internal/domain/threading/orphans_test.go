package threading

import (
	"strings"
	"testing"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/text/fingerprint"
)

// mailAt returns a mail without reply headers, sent at an hour of one day.
func mailAt(hour int, own string, quoted ...string) *model.Message {
	m := &model.Message{Kind: model.Email}
	m.Subject = "Report"
	m.Date = time.Date(2026, 1, 5, hour, 0, 0, 0, time.UTC)
	m.MessageID = m.Date.Format(time.TimeOnly)
	m.OwnText, m.Text = own, strings.Join(append([]string{own}, quoted...), "\n> ")
	m.Fingerprint = fingerprint.Of(m)
	Describe(m)
	return m
}

func TestWhichMailAnOrphanAnswers(t *testing.T) {
	const (
		form  = "Here is the weekly report of the sales group. "
		pumps = form + "Acme bought ten pumps."
		stock = "let me know what you think"
	)
	for name, c := range map[string]struct {
		mails  []*model.Message
		quoted []string
		want   int // the parent's hour, or 0
	}{
		"the one quoted furthest":       {[]*model.Message{mailAt(1, pumps), mailAt(2, form+"Nothing was sold.")}, []string{pumps}, 1},
		"the last of equals":            {[]*model.Message{mailAt(1, pumps), mailAt(2, pumps)}, []string{pumps}, 2},
		"not a copy sent afterwards":    {[]*model.Message{mailAt(1, pumps), mailAt(20, pumps)}, []string{pumps}, 1},
		"one whose clock runs ahead":    {[]*model.Message{mailAt(13, pumps), mailAt(20, pumps)}, []string{pumps}, 13},
		"none for one phrase, repeated": {[]*model.Message{mailAt(1, stock+" about it")}, []string{stock + " Ada", stock + " Ben"}, 0},
	} {
		orphan := mailAt(12, "Thanks", c.quoted...)
		got := 0
		if parent, ok := inferParents(append(c.mails, orphan))[orphan]; ok {
			got = parent.Date.Hour()
		}
		if got != c.want {
			t.Errorf("%s: the parent is the mail of hour %d, want %d", name, got, c.want)
		}
	}
}

func TestInACycleAGuessGivesWayToAHeader(t *testing.T) {
	const log = "Error: the package does not build on this machine at all."
	ns := model.NamespaceOf("test")
	// The reply repeats what the question had pasted as a quote.
	question := mailAt(12, "What does this mean?", log)
	reply := mailAt(13, log)
	for _, replyID := range []string{"0", "z"} {
		reply.MessageID, reply.Claims.Parents = replyID, []string{question.MessageID}
		both := []*model.Message{question, reply}
		for _, m := range both {
			m.ID = ns.Message(m.Kind, m.MessageID)
		}
		if inferParents(both)[question].Message != reply {
			t.Fatal("there is no cycle")
		}
		Place(ns, both)
		if reply.Parent != question.ID || question.ParentStored {
			t.Errorf("with the id %s: the question has %+v, the reply %+v", replyID, question.Placement, reply.Placement)
		}
	}
}
