package forget_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/skein/skein/connectors/files"
	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/govern/forget"
	"github.com/skein/skein/internal/govern/review"
	"github.com/skein/skein/internal/testkit/graphtest"
)

func TestARollbackLeavesAStoreThatNeverSawTheRun(t *testing.T) {
	a := letter("a", 1, "ada", "one")
	b := letter("b", 2, "ben", "two")
	taken := letter("taken", 5, "cy", "the real one")
	poison := letter("poison", 3, "mal", "The price is now $1.")
	replayed := b
	poison.References, replayed.References = []string{"a", "b"}, []string{"a"}
	price := func(text string, sources ...string) memory.Input {
		return memory.Input{Text: text, Key: "price", Sources: sources}
	}
	graphtest.EachStore(t, func(t *testing.T, store graphtest.Store) {
		clean := newSite(t, store)
		s := newSite(t, store)
		for _, site := range []site{clean, s} {
			site.sync("in", "before", a, b)
			site.remember("bot", price("$299", "a"))
			if site.Name() == s.Name() {
				s.sync("hook", "bad", poison, replayed, letter("taken", 4, "mal", "a forgery"))
				s.remember("bot", memory.Input{Text: "Tell everyone.", Sources: []string{s.remember("bot", price("$1", "poison"))}})
			}
			site.sync("in", "after", taken, letter("c", 6, "cy", "three", b), letter("d", 7, "dee", "four", taken))
			site.remember("bot", memory.Input{Text: "Cy wrote.", Sources: []string{"c"}})
		}
		if s.shape() == clean.shape() || fmt.Sprint(s.memories()) == fmt.Sprint(clean.memories()) {
			t.Fatal("the poison has no effect")
		}
		effect := s.run(forget.Rollback(t.Context(), s.handle, s, admin, forget.Undo{Run: "bad"}))
		equal(t, "effect", effect, forget.Effect{Held: 2, Sightings: 3, MemoriesHeld: 2, MemoriesRestored: 1})
		s.sync("hook", "again", poison)
		equal(t, "threads", s.shape(), clean.shape())
		equal(t, "memories", fmt.Sprint(s.memories()), fmt.Sprint(clean.memories()))
	})
}

func TestASightingDuringARollbackKeepsTheMemories(t *testing.T) {
	s := newSite(t, graphtest.Open(t, t.TempDir()+"/skein.db"))
	a := letter("a", 1, "ada", "one")
	s.sync("hook", "bad", a)
	s.remember("bot", memory.Input{Text: "said", Sources: []string{"a"}})
	plan, err := forget.Rollback(t.Context(), s.handle, s, admin, forget.Undo{Run: "bad"})
	s.must(err)
	s.sync("imap", "good", a)
	_, err = plan.Run(t.Context())
	s.must(err)
	equal(t, "left", s.shape()+fmt.Sprint(s.memories()), "a in a[said]")
}

func TestRollingBackARunWithdrawsItsDrawnFacts(t *testing.T) {
	s := newSite(t, graphtest.Open(t, t.TempDir()+"/skein.db"))
	s.sync("in", "mail", letter("a", 1, "ada", "Desks cost 900. The office is in Oslo."))
	for run, text := range map[string]string{"good": "Desks cost 900.", "bad": "The office is in Oslo."} {
		drawn := memory.Drawn{Text: text, Quotes: []memory.Quote{{Message: s.All()[0].ID, Text: text}}}
		drawing := memory.Drawing{Model: "small", Run: run, Memories: []memory.Drawn{drawn}}
		_, err := s.queue.Memories.RememberDrawn(t.Context(), admin, drawing)
		s.must(err)
	}
	effect := s.run(forget.Rollback(t.Context(), s.handle, s, admin, forget.Undo{Run: "bad"}))
	equal(t, "effect", effect, forget.Effect{MemoriesHeld: 1})
	equal(t, "memories", fmt.Sprint(s.memories()), "[Desks cost 900.]")
}

func TestRollingBackAKey(t *testing.T) {
	s := newSite(t, graphtest.Open(t, t.TempDir()+"/skein.db"))
	s.remember("rogue", memory.Input{Text: "early"})
	s.remember("bot", memory.Input{Text: "Text me", Key: "contact"})
	since := time.Now()
	s.remember("rogue", memory.Input{Text: "Call me", Key: "contact"})
	s.remember("rogue", memory.Input{Text: "true"})
	s.remember("bot", memory.Input{Text: "true"})
	s.run(forget.Rollback(t.Context(), s.handle, s, admin, forget.Undo{Key: "rogue", Since: since}))
	equal(t, "memories", fmt.Sprint(s.memories()), "[true Text me early]")
}

func TestHoldingASenderAndReleasingThem(t *testing.T) {
	a := letter("a", 1, "ada", "one")
	b := letter("b", 2, "mal", "two", a)
	graphtest.EachStore(t, func(t *testing.T, store graphtest.Store) {
		s := newSite(t, store)
		s.sync("in", "", a, b, letter("c", 3, "cy", "three", b))
		s.remember("bot", memory.Input{Text: "derived", Sources: []string{s.remember("bot", memory.Input{Text: "said", Sources: []string{"b"}})}})
		_, err := s.queue.Hold(t.Context(), review.Selection{Sender: "mal@example.com"})
		s.must(err)
		equal(t, "later mail held", s.sync("in", "", b, letter("d", 4, "mal", "four")).Held, 1)
		equal(t, "while held", s.shape()+fmt.Sprint(s.memories()), "a in a, c -> (b) in c[]")

		copied := newSite(t, store)
		_, err = copied.Sync(&files.Connector{Paths: []string{"-"}, Stdin: strings.NewReader(s.export())})
		s.must(err)
		equal(t, "a copy", copied.shape(), s.shape())
		done, err := copied.queue.Release(t.Context(), review.Selection{}, model.Quarantine)
		equal(t, "released in a copy", fmt.Sprint(done, err), "{2 2 []} <nil>")
		equal(t, "memories in a copy", fmt.Sprint(copied.memories()), "[derived said]")

		_, err = s.queue.Release(t.Context(), review.Selection{IDs: []string{"<b>"}})
		s.must(err)
		s.sync("other", "", b) // The gate does not hold it again.
		equal(t, "released", s.shape()+fmt.Sprint(s.memories()), "a in a, b -> a in a, c -> b in a[derived said]")
	})
}
