package sink_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/testkit/graphtest"
)

func wordsOf(id string) string { return strings.Repeat("so says "+id+" today ", 3) }

// quoting returns a mail without reply headers.
func quoting(id string, day int, quoted ...string) connectors.Message {
	m := mail(id, wordsOf(id))
	m.Subject = "Re: Lease"
	m.Date = time.Date(2026, 1, day, 0, 0, 0, 0, time.UTC)
	m.To = []connectors.Address{{Address: "ben@example.com"}}
	m.Sighting.ProviderID = id
	for depth, other := range quoted {
		m.Text += "\n" + strings.Repeat("> ", depth+1) + wordsOf(other)
	}
	return m
}

func TestAReplyWithoutHeadersFindsWhatItQuotes(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		c := s.NewCollection(t)
		c.Add(quoting("c", 3, "b", "a"), quoting("silent", 4), quoting("late", 300, "a"),
			with(quoting("retitled", 5, "a"), func(m *connectors.Message) { m.Subject = "Re: Lunch" }),
			with(quoting("stranger", 6, "a"), func(m *connectors.Message) {
				m.From.Address, m.To = "x@example.net", []connectors.Address{{Address: "y@example.net"}}
			}))
		c.Add(quoting("a", 1))
		c.Add(quoting("b", 2))
		equal(t, "threads", strings.Join(c.Shape(), ", "), "a in a, b in b, c -> b in b, silent in silent, retitled in retitled, stranger in stranger, late in late")
		equal(t, "marked", c.All()[2].Inferred, true)
	})
}

func TestTheOrderOfOrphansDoesNotMatter(t *testing.T) {
	s := graphtest.Open(t, t.TempDir()+"/skein.db")
	graphtest.CheckProperty(t, 60, 60, func(t *rapid.T) {
		id := rapid.Map(rapid.IntRange(0, 6), func(n int) string { return fmt.Sprint("m", n) })
		var mails []connectors.Message
		for n := range 7 {
			m := quoting(fmt.Sprint("m", n), rapid.IntRange(1, 3).Draw(t, "day"), rapid.SliceOfN(id, 0, 3).Draw(t, "quotes")...)
			if rapid.IntRange(0, 3).Draw(t, "headers") == 3 {
				m.InReplyTo = id.Draw(t, "parent")
			}
			mails = append(mails, m)
		}
		atOnce := s.NewCollection(t)
		piecemeal := s.NewCollection(t)
		atOnce.Add(mails[1:]...)
		for _, m := range rapid.Permutation(mails).Draw(t, "order") {
			piecemeal.Add(m)
		}
		piecemeal.Commit(connectors.Batch{Withdrawn: []connectors.Sighting{mails[0].Sighting}})
		if diff := cmp.Diff(describe(atOnce), describe(piecemeal)); diff != "" {
			t.Fatalf("the order shows:\n%s", diff)
		}
	})
}
