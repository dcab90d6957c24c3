package findings

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/gate"
	"github.com/skein/skein/internal/domain/tasks"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/audit"
	"github.com/skein/skein/internal/testkit/governtest"
	"github.com/skein/skein/internal/testkit/graphtest"
)

const (
	ada = "ada@pottery.example"
	ben = "ben@cafe.example"

	asking    = "Could you send me invoice 2041 by Friday?"
	answering = "Here is the invoice that you asked for."
)

func mail(id string, day int, from, to, text string, references ...string) connectors.Message {
	m := graphtest.Mail(id, text, references...)
	m.Subject = "Mugs"
	m.Date = time.Date(2026, 1, day, 9, 0, 0, 0, time.UTC)
	m.From = connectors.Address{Address: from}
	m.To = []connectors.Address{{Address: to}}
	return m
}

type mailbox struct {
	governtest.Collection
	t graphtest.T
}

func newMailbox(t graphtest.T, s graphtest.Store) mailbox {
	return mailbox{governtest.NewCollection(t, s), t}
}

func (b mailbox) must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatalf("%v", err)
	}
}

func (b mailbox) catchUp() mailbox {
	b.t.Helper()
	b.must(CatchUp(b.t.Context(), b, func(int) {}))
	return b
}

func (b mailbox) tasks() []Settled {
	stored, err := b.Tasks(b.t.Context(), store.TaskQuery{})
	b.must(err)
	settled, err := AsStored(b.t.Context(), b, stored)
	b.must(err)
	return settled
}

// found describes the stored tasks and entities, free of the collection's ids.
func (b mailbox) found() (lines []string) {
	messages := model.ByID(b.All())
	for _, t := range b.tasks() {
		line := fmt.Sprint(t.Source.MessageID, ": ", t.Status, " ", t.Kind)
		if answer := messages[t.AnsweredBy]; answer != nil {
			line += " by " + answer.MessageID
		}
		lines = append(lines, line)
	}
	entities, err := b.Entities(b.t.Context(), store.EntityQuery{Kind: model.Reference})
	b.must(err)
	for _, e := range entities {
		lines = append(lines, fmt.Sprint(e.Name, " in ", e.Messages))
	}
	slices.Sort(lines)
	return lines
}

func (b mailbox) has(when string, want ...string) {
	b.t.Helper()
	if diff := cmp.Diff(want, b.found()); diff != "" {
		b.t.Fatalf("%s (-want +got):\n%s", when, diff)
	}
}

func TestATaskFollowsItsThread(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		b := newMailbox(t, s)
		b.Add(mail("ask", 5, ben, ada, asking))
		b.has("before the first step")
		b.catchUp().has("at first", "ask: open request", "invoice 2041 in 1")
		b.Add(mail("stranger", 6, "eve@elsewhere.example", ben, answering, "ask"))
		b.catchUp().has("after a stranger's reply", "ask: open request", "invoice 2041 in 1")
		b.Add(mail("answer", 7, ada, ben, answering, "ask"))
		b.catchUp().has("after the answer", "ask: answered request by answer", "invoice 2041 in 1")
		b.Hold("answer")
		b.catchUp().has("while the answer is held", "ask: open request", "invoice 2041 in 1")
		b.Release("answer")
		b.catchUp().has("after its release", "ask: answered request by answer", "invoice 2041 in 1")
		b.Forget("message", "ask")
		b.has("in the transaction that forgets")
		b.catchUp().has("after that")
		b.Shape()
	})
}

// settledBy returns the MessageID of the answer to the one task of the message "ask", or "" if that is open.
// It checks that working the state out afresh, as for a narrowed key, gives the stored one.
func (b mailbox) settledBy() string {
	b.t.Helper()
	asked := slices.DeleteFunc(b.tasks(), func(t Settled) bool { return t.Source.MessageID != "ask" })
	if len(asked) != 1 {
		b.t.Fatalf("the message has %d tasks", len(asked))
	}
	afresh, err := SettleIn(b.t.Context(), b, []store.DatedTask{asked[0].DatedTask})
	b.must(err)
	if afresh[0].TaskState != asked[0].TaskState {
		b.t.Fatalf("the stored state is %v, and afresh it is %v", asked[0].TaskState, afresh[0].TaskState)
	}
	if asked[0].Status == model.TaskOpen {
		return ""
	}
	return model.ByID(b.All())[asked[0].AnsweredBy].MessageID
}

func TestWhichMailSettlesARequest(t *testing.T) {
	const eve = "eve@else.example"
	type messages = []connectors.Message
	answer := mail("answer", 8, ada, ben, answering, "ask")
	viaList := mail("list", 6, eve, "x@else.example", answering, "ask")
	viaList.List = "ada.else.example"
	var flood messages
	for n := range tasks.Horizon {
		flood = append(flood, mail(fmt.Sprint(n), 6, eve, ben, fmt.Sprint("Noise ", n), "ask"))
	}
	unrelated := mail("other", 6, ada, ben, answering)
	bridge := mail("bridge", 7, eve, ben, "Hm.", "ask", "other")
	grandchild := mail("answer", 8, ada, ben, answering, "nudge")
	nudge := mail("nudge", 6, ben, ada, "It is urgent.", "ask")
	for name, c := range map[string]struct {
		steps []messages
		want  string
	}{
		"a stranger's List-Id":       {[]messages{{viaList}}, ""},
		"a flood before the answer":  {[]messages{{answer}, flood}, "answer"},
		"a stranger joins threads":   {[]messages{{unrelated}, {bridge}}, ""},
		"a slow clock":               {[]messages{{mail("answer", 4, ada, ben, answering, "ask")}}, "answer"},
		"a parent that arrives last": {[]messages{{grandchild}, {nudge}}, "answer"},
		"a parent that is missing":   {[]messages{{mail("answer", 8, ada, ben, answering, "ask", "lost")}}, "answer"},
		"an acknowledgement":         {[]messages{{mail("thanks", 6, ada, ben, "Thanks Ben, got it.", "ask")}}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			b := newMailbox(t, graphtest.Open(t, t.TempDir()+"/skein.db"))
			b.Add(mail("ask", 5, ben, ada, asking))
			b.catchUp()
			for _, step := range c.steps {
				b.Add(step...)
				b.catchUp()
			}
			if got := b.settledBy(); got != c.want {
				t.Errorf("settled by %q, want %q", got, c.want)
			}
		})
	}
}

func TestADistrustedSenderSettlesNothing(t *testing.T) {
	b := newMailbox(t, graphtest.Open(t, t.TempDir()+"/skein.db"))
	forged := mail("forged", 6, ada, ben, answering, "ask")
	forged.Verdict = "spam"
	b.Add(mail("ask", 5, ben, ada, asking), forged)
	b.Release("forged")
	if !slices.ContainsFunc(b.All(), func(m *model.Message) bool { return slices.Contains(m.Flags, gate.DistrustedSender) }) {
		t.Fatal("no message is flagged")
	}
	if got := b.catchUp().settledBy(); got != "" {
		t.Errorf("settled by %q", got)
	}
}

func TestWhichLineSettlesATaskInAChat(t *testing.T) {
	const deck = "Ben, could you send me the Q3 deck by Friday?"
	s := graphtest.Open(t, t.TempDir()+"/skein.db")
	line := func(id string, minute int, from, text string) connectors.Message {
		m := graphtest.Line(id, minute, text)
		m.From = connectors.Address{Name: from}
		return m
	}
	for _, c := range []struct {
		task, from, text string
		isReply, settles bool
	}{
		{task: deck, from: "Dan", text: "morning all"},
		{task: deck, from: "Dan", text: "here is the Q3 deck"},
		{task: deck, from: "Ben", text: "here is my mug"},
		{task: deck, from: "Ben", text: "here is the deck", settles: true},
		{task: deck, from: "Ben", text: "here you go", isReply: true, settles: true},
		{task: "hey ben, could you send me the deck?", from: "Dan", text: "here is the deck"},
		{task: "@Ben the build is red. Can you fix it?", from: "Dan", text: "fixed"},
		{task: "@Ben can you deploy OPS-77 by 3pm?", from: "Ben", text: "anyone seen my mug"},
		{task: "@Ben can you deploy OPS-77 by 3pm?", from: "Ben", text: "deployed", settles: true},
		{task: "can someone review PR 412 today?", from: "Dan", text: "lunch is late today"},
		{task: "@here can someone review PR 412 today?", from: "Dan", text: "412 looks good", settles: true},
		{task: "Is the kiln insured?", from: "Dan", text: "yes"},
		{task: "Is the kiln insured?", from: "Dan", text: "yes", isReply: true, settles: true},
		{task: "I'll push the fix tonight", from: "Ada", text: "https://youtube.com/watch?v=abc123"},
		{task: "I'll push the fix tonight", from: "Ada", text: "pushed the fix", settles: true},
	} {
		b := newMailbox(t, s)
		later := line("later", 1, c.from, c.text)
		if c.isReply {
			later.InReplyTo = "ask"
		}
		b.Add(line("ask", 0, "Ada", c.task))
		b.catchUp().Add(later)
		if got := b.catchUp().settledBy() != ""; got != c.settles {
			t.Errorf("%+v: got %t", c, got)
		}
	}
}

func TestAVerdictOutlastsLaterMessagesAndANewerFinder(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		b := newMailbox(t, s)
		decide := func(status string) {
			_, err := Decide(t.Context(), b, audit.Actor{By: "ada"}, b.tasks()[0], status)
			b.must(err)
		}
		b.Add(mail("ask", 5, ben, ada, asking))
		b.catchUp()
		decide(model.TaskClosed)
		b.has("once closed", "ask: closed request", "invoice 2041 in 1")
		revision := b.Now().Revision
		decide(model.TaskClosed)
		if b.catchUp().Now().Revision != revision {
			t.Error("closing a closed task, or catching up with nothing new, wrote")
		}

		b.Add(mail("answer", 7, ada, ben, answering, "ask"))
		b.catchUp().has("after an answer", "ask: closed request", "invoice 2041 in 1")
		decide(model.TaskOpen)
		older, err := readProgress(t.Context(), b)
		b.must(err)
		older.Tasks--
		b.must(b.Update(t.Context(), func(context.Context, store.Reader) (*model.Changeset, error) {
			lost := []model.Findings{{Message: b.tasks()[0].Message}}
			return &model.Changeset{Findings: lost, Records: []model.Record{model.JSONRecord(model.FindingsRecord, progressKey, older)}}, nil
		}))
		b.catchUp().has("after a newer finder has read it again", "ask: open request", "invoice 2041 in 1")
		b.Shape()
	})
}

func TestAStepStoresNothingOfAMessageThatWasEditedMeanwhile(t *testing.T) {
	b := newMailbox(t, graphtest.Open(t, t.TempDir()+"/skein.db"))
	line := graphtest.Line("1", 0, asking)
	b.Add(line)
	read := &batch{messages: b.All()}
	read.findings = []model.Findings{{Message: read.messages[0].ID}}
	line.Text = "Never mind."
	line.Edited = line.Date.Add(time.Hour)
	b.Add(line)
	committed, err := read.commit(t.Context(), b, progress{}, progress{Cursor: "later"})
	if committed || err != nil {
		t.Errorf("commit = %v, %v", committed, err)
	}
	b.catchUp().has("after the edit")
}

func TestLookingAtAnUnwrittenCollectionDoesNotCreateIt(t *testing.T) {
	b := newMailbox(t, graphtest.Open(t, t.TempDir()+"/skein.db"))
	if revision := b.catchUp().Now().Revision; revision != 0 {
		t.Errorf("the revision is %d", revision)
	}
}

func TestASweepLeavesABackfillAloneUntilItPauses(t *testing.T) {
	b := newMailbox(t, graphtest.Open(t, t.TempDir()+"/skein.db"))
	backfill := []connectors.Message{mail("ask", 5, ben, ada, asking)}
	for n := range backfillChanges {
		backfill = append(backfill, graphtest.Mail(fmt.Sprint(n), "ok"))
	}
	b.Add(backfill...)
	s := newSweeper(b.Handle(), slog.New(slog.DiscardHandler))
	s.work(t.Context(), s.look(t.Context()))
	b.has("during the backfill")
	s.work(t.Context(), s.look(t.Context()))
	b.has("after it", "ask: open request", "invoice 2041 in 1")
}

func TestFindingsAreTheSameInAnyOrderOfArrival(t *testing.T) {
	texts := []string{asking, answering, "I will send the contract on Monday.", "Please pay order 7731.", "Thanks, that is done."}
	people := []string{ada, ben, "cleo@pottery.example"}
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		answered := false
		graphtest.CheckProperty(t, 40, 1, func(t *rapid.T) {
			var messages []connectors.Message
			for n := range rapid.IntRange(3, 8).Draw(t, "messages") {
				pair := rapid.Permutation(people).Draw(t, "people")
				// Each text is unique, so that no message is taken for a copy of another.
				text := rapid.SampledFrom(texts).Draw(t, "text") + "\n\n" + strings.Repeat("x", n+1)
				m := mail(fmt.Sprint(n), rapid.IntRange(1, 9).Draw(t, "day"), pair[0], pair[1], text)
				if parent := rapid.IntRange(-1, n-1).Draw(t, "parent"); parent >= 0 {
					m.References = []string{fmt.Sprint(parent)}
				}
				messages = append(messages, m)
			}
			atOnce := newMailbox(t, s)
			atOnce.Add(messages...)
			want := atOnce.catchUp().found()
			answered = answered || strings.Contains(fmt.Sprint(want), " by ")

			b := newMailbox(t, s)
			for _, m := range rapid.Permutation(messages).Draw(t, "order") {
				b.Add(m)
				_, _, err := Step(t.Context(), b, rapid.IntRange(1, 3).Draw(t, "changes"))
				b.must(err)
			}
			b.catchUp().has("one by one", want...)
		})
		if !answered && strings.HasSuffix(t.Name(), "sqlite") {
			t.Error("no case had an answered task")
		}
	})
}
