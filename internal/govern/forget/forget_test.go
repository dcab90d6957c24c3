package forget_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/skein/skein/connectors/files"
	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/govern/forget"
	"github.com/skein/skein/internal/testkit/graphtest"
)

const secret = "My diagnosis is quokkapox, and the doctor says that I am to stay at home\nfor the next three weeks at least.\nquokkapox!"

func TestForgettingAPerson(t *testing.T) {
	first := letter("first", 1, "ben", "How are you all doing with the plans for the spring fair this year?")
	theirs := letter("theirs", 2, "ada", secret, first)
	theirs.Subject = "Quokkapox news"
	theirs.Attachments = attachment("note.txt", "quokkapox")
	reply := letter("reply", 3, "cy", "Get well soon.", theirs)
	forward := forwarded("forward", 4, "cy", theirs)
	late := letter("late", 5, "dee", "Me too.", reply)
	late.Text = strings.Replace(late.Text, "says that I am", "says\n> > that I am", 1)

	graphtest.EachStore(t, func(t *testing.T, store graphtest.Store) {
		s := newSite(t, store)
		s.sync("mbox", "", first, theirs, reply, forward)
		alone := s.remember("bot", memory.Input{Text: "She has quokkapox.", Sources: []string{"theirs"}})
		s.remember("bot", memory.Input{Text: "Avoid quokkapox.", Sources: []string{alone}})
		s.remember("bot", memory.Input{Text: "Someone is ill.", Sources: []string{"theirs", "reply"}})
		s.remember("bot", memory.Input{Text: "There is a fair.", Sources: []string{"first"}})

		plan := s.prepare(forget.Target{Type: "person", ID: "Ada@example.com", Redact: []string{forget.All}})
		equal(t, "effect", s.run(plan, nil), forget.Effect{Messages: 1, Attachments: 1, Redacted: 2, Memories: 2, MemoriesHeld: 1})
		footed := theirs
		footed.OwnText += "\n\nSent through the gateway."
		reread := reply
		reread.Reader++
		equal(t, "kept out", s.sync("imap", "", theirs, footed, reread, late, letter("other", 9, "ada", "quokkapox")).Forgotten, 3)

		equal(t, "threads", s.shape(), "first in first, reply -> (theirs) in first, forward in forward, late -> reply in first")
		equal(t, "memories", fmt.Sprint(s.memories()), "[There is a fair.]")
		s.lacks("quokkapox", "three weeks", "ada@example.com", "ada tester")
		equal(t, "the reply", s.stored("reply").Text, "Get well soon.\n\n[forgotten] wrote:\n> [forgotten]!\n> \n> ben Tester <ben@example.com> wrote:\n> > "+first.Text)

		copied := newSite(t, store)
		_, err := copied.Sync(&files.Connector{Paths: []string{"-"}, Stdin: strings.NewReader(s.export())})
		s.must(err)
		equal(t, "kept out of a copy", copied.sync("imap", "", theirs).Forgotten, 1)
		equal(t, "threads of a copy", copied.shape(), s.shape())
		copied.sync("imap", "", letter("later", 6, "eli", "And me.", late))
		copied.lacks("quokkapox")
	})
}

func TestForgettingAForgerySparesTheOriginal(t *testing.T) {
	const pay = "Please pay the invoice for January by the end of this week, to our usual account number "
	original := letter("id", 2, "ada", pay+"111.")
	forgery := letter("id", 1, "ada", pay+"666.")
	reply := letter("reply", 3, "ben", "Paid.", original)
	graphtest.EachStore(t, func(t *testing.T, store graphtest.Store) {
		s := newSite(t, store)
		unseen := newSite(t, store)
		s.sync("in", "", forgery, original, reply)
		_, err := forget.Prepare(t.Context(), s.handle, s, admin, forget.Target{Type: "message", ID: "id"})
		if !usererr.Is(err, usererr.Invalid) {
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
	a := letter("a", 1, "ada", "one")
	b := letter("b", 2, "ben", "two")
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
}

func TestForgettingASourceThatWasRolledBack(t *testing.T) {
	s := newSite(t, graphtest.Open(t, t.TempDir()+"/skein.db"))
	s.sync("hook", "bad", letter("a", 1, "ada", "quokkapox"))
	s.sync("mbox", "bad", letter("b", 2, "ben", "two"))
	s.run(forget.Rollback(t.Context(), s.handle, s, admin, forget.Undo{Run: "bad"}))
	equal(t, "effect", s.forget("source", "hook"), forget.Effect{Messages: 1})
	equal(t, "its words are left", strings.Contains(s.export(), "quokkapox"), false)
}
