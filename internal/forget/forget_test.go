package forget_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/connectors/files"
	"github.com/skein/skein/internal/audit"
	"github.com/skein/skein/internal/forget"
	"github.com/skein/skein/internal/gate"
	"github.com/skein/skein/internal/graphtest"
	"github.com/skein/skein/internal/memory"
	"github.com/skein/skein/internal/model"
	"github.com/skein/skein/internal/store"
)

const secret = "My diagnosis is quokkapox, and the doctor says that I am to stay at home\nfor the next three weeks at least.\nquokkapox!"

func TestForgettingAPerson(t *testing.T) {
	first := letter("first", 1, "ben", "How are you all doing with the plans for the spring fair this year?")
	theirs := letter("theirs", 2, "ada", secret, first)
	theirs.Subject, theirs.Attachments = "Quokkapox news", []connectors.Attachment{{Name: "note.txt", Size: 9, Content: []byte("quokkapox")}}
	reply := letter("reply", 3, "cy", "Get well soon.", theirs)
	forward := letter("forward", 4, "cy", "She says: "+strings.ReplaceAll(secret, "\n", " "))
	forward.Attachments = theirs.Attachments
	late := letter("late", 5, "dee", "Me too.", reply)
	late.Text = strings.Replace(late.Text, "says that I am", "says\n> > that I am", 1)

	graphtest.EachStore(t, func(t *testing.T, store graphtest.Store) {
		s := newSite(t, store)
		s.sync("mbox", "", first, theirs, reply, forward)
		alone := s.remember("bot", memory.Draft{Text: "She has quokkapox.", Sources: []string{"theirs"}})
		s.remember("bot", memory.Draft{Text: "Avoid quokkapox.", Sources: []string{alone}})
		s.remember("bot", memory.Draft{Text: "Someone is ill.", Sources: []string{"theirs", "reply"}})
		s.remember("bot", memory.Draft{Text: "There is a fair.", Sources: []string{"first"}})

		equal(t, "effect", s.forget("person", "Ada@example.com"), forget.Effect{Messages: 1, Attachments: 1, Redacted: 2, Memories: 2, MemoriesHeld: 1})
		footed := theirs
		footed.OwnText += "\n\nSent through the gateway."
		equal(t, "kept out", s.sync("imap", "", theirs, footed, reply, late, letter("other", 9, "ada", "quokkapox")).Forgotten, 3)

		equal(t, "threads", s.shape(), "first in first, reply -> (theirs) in first, forward in forward, late -> reply in first")
		equal(t, "memories", fmt.Sprint(s.memories()), "[There is a fair.]")
		all := strings.ToLower(s.export())
		for _, name := range []string{"", "-wal"} {
			file, _ := os.ReadFile(store.Location + name) // Neo4j has none.
			all += strings.ToLower(string(file))
		}
		for _, gone := range []string{"quokkapox", "three weeks", "ada@example.com", "ada tester"} {
			if i := strings.Index(all, gone); i >= 0 {
				t.Errorf("%q is still there: %q", gone, all[max(0, i-200):i+50])
			}
		}
		if text := s.All()[1].Text; !strings.Contains(text, "Get well soon.") || !strings.Contains(text, "spring fair") {
			t.Errorf("others' words went too: %s", text)
		}

		copied := newSite(t, store)
		_, err := copied.Sync(&files.Connector{Paths: []string{"-"}, Stdin: strings.NewReader(s.export())})
		s.must(err)
		equal(t, "kept out of a copy", copied.sync("imap", "", theirs).Forgotten, 1)
		equal(t, "threads of a copy", copied.shape(), s.shape())
	})
}

func TestForgettingAForgerySparesTheOriginal(t *testing.T) {
	const pay = "Please pay the invoice for January by the end of this week, to our usual account number "
	original, forgery := letter("id", 2, "ada", pay+"111."), letter("id", 1, "ada", pay+"666.")
	reply := letter("reply", 3, "ben", "Paid.", original)
	graphtest.EachStore(t, func(t *testing.T, store graphtest.Store) {
		s, unseen := newSite(t, store), newSite(t, store)
		s.sync("in", "", forgery, original, reply)
		_, err := forget.Prepare(t.Context(), s.handle, s, admin, forget.Target{Type: "message", ID: "id"})
		if _, ambiguous := errors.AsType[forget.UsageError](err); !ambiguous {
			t.Errorf("forgetting by the shared id: %v", err)
		}
		equal(t, "effect", s.forget("message", s.All()[0].ID.String()), forget.Effect{Messages: 1})
		equal(t, "kept out", s.sync("again", "", forgery, original, reply).Forgotten, 1)
		equal(t, "threads", s.shape(), "id in id, reply -> id in id")
		equal(t, "texts", s.All()[0].Text+s.All()[1].Text, original.Text+reply.Text)

		unseen.sync("in", "", forgery)
		unseen.forget("message", "id")
		equal(t, "an original that comes later", unseen.sync("in", "", original).New, 1)
	})
}

func TestTargets(t *testing.T) {
	a, b := letter("a", 1, "ada", "one"), letter("b", 2, "ben", "two")
	c := letter("c", 3, "cy", "three", b)
	store := graphtest.Open(t, t.TempDir()+"/skein.db")
	for _, test := range []struct{ what, id, left string }{
		{"thread", "c", "a in a"},
		{"source", "mbox", "b in b"},
		{"collection", "", ""},
	} {
		s := newSite(t, store)
		s.sync("mbox", "", a, b, c)
		s.sync("imap", "", b)
		s.forget(test.what, cmp.Or(test.id, s.Name()))
		s.sync("third", "", a, b, c)
		equal(t, "after forgetting a "+test.what, s.shape(), test.left)
	}

	s := newSite(t, store)
	c.Date = model.Now()
	s.sync("mbox", "", a, b, c)
	_, err := gate.Change(t.Context(), s, audit.Actor{}, func(p *gate.Policy) error {
		p.RetentionDays = 1
		return nil
	})
	s.must(err)
	_, err = forget.Expired(t.Context(), s.handle, s, admin)
	s.must(err)
	s.sync("mbox", "", a, letter("d", 4, "dee", "four"))
	equal(t, "after retention", s.shape(), "c -> (b) in c")
}

// dying fails each write after so many.
type dying struct {
	store.Collection
	writes *int
}

func (d dying) Update(ctx context.Context, plan store.Plan) error {
	if *d.writes--; *d.writes < 0 {
		return errors.New("killed")
	}
	return d.Collection.Update(ctx, plan)
}

func TestAnInterruptedJobIsFinished(t *testing.T) {
	theirs := letter("theirs", 1, "ada", secret)
	graphtest.EachStore(t, func(t *testing.T, store graphtest.Store) {
		for writes := 1; writes <= 2; writes++ {
			s := newSite(t, store)
			s.sync("in", "", theirs, letter("reply", 2, "ben", "Oh dear.", theirs))
			plan, err := forget.Prepare(t.Context(), s.handle, dying{s, new(writes)}, admin, forget.Target{Type: "message", ID: "theirs"})
			s.must(err)
			s.sync("in", "", letter("meanwhile", 3, "cy", "Oh no.", theirs))
			if _, err := plan.Run(t.Context()); err == nil {
				t.Fatal("the job was not interrupted")
			}
			reports, err := forget.Finish(t.Context(), s.handle, s)
			if s.must(err); len(reports) != 1 || *reports[0].Observed != (forget.Effect{Messages: 1, Redacted: 2}) || strings.Contains(s.export(), "quokkapox") {
				t.Errorf("after %d writes: %+v\n%s", writes, reports, s.export())
			}
			reports, err = forget.Finish(t.Context(), s.handle, s)
			equal(t, "jobs left", fmt.Sprint(reports, err), "[] <nil>")
		}
	})
}

func TestForgettingASourceThatWasRolledBack(t *testing.T) {
	s := newSite(t, graphtest.Open(t, t.TempDir()+"/skein.db"))
	s.sync("hook", "bad", letter("a", 1, "ada", "quokkapox"))
	s.sync("mbox", "bad", letter("b", 2, "ben", "two"))
	s.run(forget.Rollback(t.Context(), s.handle, s, admin, forget.Undo{Run: "bad"}))
	equal(t, "effect", s.forget("source", "hook"), forget.Effect{Messages: 1})
	equal(t, "its words are left", strings.Contains(s.export(), "quokkapox"), false)
}
