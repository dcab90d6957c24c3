package memory_test

import (
	"testing"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/testkit/graphtest"
	"github.com/skein/skein/internal/text/index"
)

func TestWhichRepliesMayReviseAMemory(t *testing.T) {
	const (
		price   = "The Pro plan costs $299."
		meeting = "The kickoff meeting is on Monday."
		seats   = "The venue has 40 seats."
	)
	db := sqlite(t)
	for _, c := range []struct {
		said, sender, reply string
		revises             bool
	}{
		{price, "ada", "Correction: it is $349.", true},
		{price, "ada", "It is $349 now.", true},
		{price, "ada", "Scratch that, I will check again.", true},
		{price, "ben", "Since this morning the Pro plan costs $349.", true},
		{meeting, "ben", "Moved to Tuesday.", true},
		{meeting, "ben", "The kickoff meeting is cancelled.", true},
		{seats, "ada", "Make that 60.", true},
		{seats, "ben", "I had to wait 60 minutes instead.", false},
		{seats, "ben", "The venue has 60 seats.", true},
		{price, "ben", "Thanks, the Pro plan at $299.00 suits us.", false},
		{price, "ben", "Could the Pro plan cost $199?", false},
		{price, "ben", "We have 12 people who want the Pro plan.", false},
		{price, "ben", "Lunch was $15.", false},
		{price, "ben", "Actually, thanks a lot!", false},
		{meeting, "ben", "I fly home on Friday.", false},
		{seats, "ben", "The venue with the seats is at 12 High Street.", false},
	} {
		f := newFixture(t, db, nil)
		f.c.Add(mailFrom("ada", "m1", 1, c.said))
		id := f.remember(admin, memory.Input{Text: c.said, Sources: []string{"m1"}}).ID
		f.c.Add(mailFrom(c.sender, "m2", 2, c.reply, "m1"))
		if got := f.get(id).Revision; (got != nil) != c.revises {
			t.Errorf("%q after %q gives %+v", c.reply, c.said, got)
		}
	}
}

func TestARevisionIsInTheCallersViewAndEndsWithAnAnswer(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, db graphtest.Store) {
		f := newFixture(t, db, nil)
		f.c.Add(mailFrom("ada", "m1", 1, "The Pro plan costs $299."))
		in := memory.Input{Text: "It is $299.", Subject: "Pro plan", Key: "price", Sources: []string{"m1"}}
		f.remember(admin, in)
		f.c.Add(mailFrom("ben", "m2", 2, "Thanks.", "m1"), mailFrom("ben", "m3", 3, "The Pro plan is $349 now.", "m1", "m2"))
		revision := func(view store.View) *memory.Revision {
			found, err := f.Recall(t.Context(), admin, memory.Query{Within: view})
			f.must(err)
			return found.Memories[0].Revision
		}
		want := memory.Revision{Cause: memory.LaterMessage, ID: f.messageID("m3"), MessageID: "m3"}
		if got := revision(nil); got == nil || *got != want {
			t.Errorf("the revision is %+v, want %+v", got, want)
		}
		if got := revision(store.Narrow(f.c, index.Party("ada@example.com"))); got != nil {
			t.Errorf("a view without the later message has %+v", got)
		}
		in.Sources = nil
		f.remember(admin, in)
		if got := revision(nil); got != nil {
			t.Errorf("after a repeat the revision is %+v", got)
		}
	})
}

func TestAMemorySaysThatItsSourceWasEdited(t *testing.T) {
	f := newFixture(t, sqlite(t), nil)
	f.c.Add(graphtest.Line("l1", 1, "Pro is $199"))
	f.c.Add(graphtest.Line("l1", 1, "Pro is $299"))
	id := f.remember(admin, memory.Input{Text: "Pro is $299", Sources: []string{"l1"}}).ID
	if got := f.get(id).Revision; got != nil {
		t.Errorf("an edit before the memory gives %+v", got)
	}
	f.c.Add(graphtest.Line("l1", 1, "Pro is $349"))
	want := memory.Revision{Cause: memory.SourceEdited, ID: model.NamespaceOf(f.c.Name()).Message(model.Chat, "l1"), MessageID: "l1"}
	if got := f.get(id).Revision; got == nil || *got != want {
		t.Errorf("the revision is %+v, want %+v", got, want)
	}
	_, err := f.Update(t.Context(), admin, id.String(), memory.Change{Text: "Pro is $349"})
	f.must(err)
	if got := f.get(id).Revision; got != nil {
		t.Errorf("after an update the revision is %+v", got)
	}
}

func TestAnEditTakesAQuoteFromItsMemory(t *testing.T) {
	f := newFixture(t, sqlite(t), nil)
	line := graphtest.Line("l1", 1, "Pro is $199")
	line.OwnText = line.Text
	f.c.Add(line)
	drawn := memory.Drawn{Text: "It costs $199", Quotes: []memory.Quote{{f.c.All()[0].ID, line.Text}}}
	id := f.drawAll("run", drawn)[0].Receipt.ID
	f.expectQuotes(id, line.Text)
	f.c.Add(graphtest.Line("l1", 1, "Pro is $299"))
	f.expectQuotes(id)
	f.c.Shape()
}
