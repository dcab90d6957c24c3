package sink_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/testkit/graphtest"
)

var line = graphtest.Line

func inThread(root string, m connectors.Message) connectors.Message {
	m.InReplyTo = root
	m.ProviderThread = "slack:" + root
	return m
}

func deletion(id string) connectors.Batch {
	return connectors.Batch{Deleted: []connectors.Deletion{{Kind: connectors.Chat, ID: id}}}
}

func TestPausesDivideTalk(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		c := s.NewCollection(t)
		shape := func() string { return strings.Join(c.Shape(), ", ") }
		elsewhere := with(line("x", 1, "x"), func(m *connectors.Message) { m.ConversationID = "another of the name" })
		c.Add(line("a", 0, "a"), elsewhere, line("c", 60, "c"), line("d", 91, "d"))
		equal(t, "apart", shape(), "a in a, x in x, c in c, d in d")
		c.Add(line("b", 30, "b"))
		equal(t, "bridged", shape(), "a in a, x in x, b in a, c in a, d in d")
		c.Add(inThread("b", line("r", 600, "r")))
		equal(t, "with a thread of its own", shape(), "a in a, x in x, b in b, c in c, d in d, r -> b in b")
		c.Commit(deletion("r"))
		equal(t, "without it again", shape(), "a in a, x in x, b in a, c in a, d in d")
		c.Add(line("late", 21*60-1, "5:59"), line("early", 21*60, "6:00"))
		equal(t, "at the day's break", shape(), "a in a, x in x, b in a, c in a, d in d, late in late, early in early")
	})
}

func TestTheOrderOfChatDoesNotMatter(t *testing.T) {
	s := graphtest.Open(t, t.TempDir()+"/skein.db")
	graphtest.CheckProperty(t, 60, 60, func(t *rapid.T) {
		var news []connectors.Batch
		for n := range rapid.IntRange(2, 9).Draw(t, "lines") {
			m := line(fmt.Sprint(n), rapid.IntRange(0, 200).Draw(t, "minute"), "first")
			if root := rapid.IntRange(0, 3*n).Draw(t, "root"); root < n {
				m = inThread(fmt.Sprint(root), m)
			}
			news = append(news, connectors.Batch{Messages: []connectors.Message{m}})
			switch rapid.IntRange(0, 4).Draw(t, "fate") {
			case 3:
				m.Text = "edited"
				m.Edited = m.Date.Add(time.Hour)
				m.Sighting.Place = "events"
				news = append(news, connectors.Batch{Messages: []connectors.Message{m}})
			case 4:
				news = append(news, deletion(m.ID))
			}
		}
		inOrder := s.NewCollection(t)
		shuffled := s.NewCollection(t)
		for i, batch := range rapid.Permutation(news).Draw(t, "order") {
			inOrder.Commit(news[i])
			shuffled.Commit(batch)
		}
		copied := restored(t, s, shuffled)
		for _, batch := range news {
			copied.Commit(batch)
		}
		if diff := cmp.Diff(describe(inOrder), describe(shuffled)) + cmp.Diff(describe(inOrder), describe(copied)); diff != "" {
			t.Fatalf("the order shows:\n%s", diff)
		}
	})
}

func TestAttachedText(t *testing.T) {
	attached := func(id string, content []byte) connectors.Message {
		return with(mail(id, "see attached"), func(m *connectors.Message) {
			m.Attachments = []connectors.Attachment{
				{Name: "terms.txt", Type: "text/plain", Size: 9, Content: content},
				{Name: "broken.pdf", Type: "application/pdf", Size: 5, Content: []byte("%PDF-")},
			}
		})
	}
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		c := s.NewCollection(t)
		c.Add(attached("a", nil), attached("b", []byte("ten years")))
		c.Add(attached("a", []byte("ten years")), attached("b", nil))
		for _, c := range []graphtest.Collection{c, restored(t, s, c)} {
			c.Shape()
			equal(t, "chunks of two mails and one file", c.Now().Pending, 3)
			all, err := c.List(t.Context(), store.Page{Limit: 9, Bodies: true, Attached: true})
			if err != nil || len(all) != 2 || slices.ContainsFunc(all, func(m *model.Message) bool {
				return strings.TrimSpace(m.Attached[m.Attachments[0].Digest]) != "ten years" || m.Attachments[1].Note == ""
			}) {
				t.Errorf("got %+v, %v; want two mails, each with one text and one note", all, err)
			}
		}
	})
}
