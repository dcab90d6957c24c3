package sink_test

import (
	"bytes"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/query/lookup"
	"github.com/skein/skein/internal/testkit/graphtest"
)

var mail = graphtest.Mail

func with(m connectors.Message, change func(*connectors.Message)) connectors.Message {
	change(&m)
	return m
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestThreads(t *testing.T) {
	indexed := func(id string, root byte, replies ...byte) connectors.Message {
		m := mail(id, id)
		m.ThreadIndex = bytes.Repeat([]byte{root}, 22)
		for _, reply := range replies {
			m.ThreadIndex = append(m.ThreadIndex, 0, 0, 0, 0, reply)
		}
		return m
	}
	titled := func(m *connectors.Message) { m.Subject = "Invoice" }
	grouped := func(m *connectors.Message) { m.ProviderThread = "gmail:7" }
	cases := map[string]struct {
		messages []connectors.Message
		want     []string
	}{
		"a late parent takes its placeholder's replies": {
			[]connectors.Message{mail("c", "c", "a", "b"), mail("a", "a"), mail("b", "b", "a")},
			[]string{"a in a", "b -> a in a", "c -> b in a"},
		},
		"replies to one absent mail share a thread": {
			[]connectors.Message{mail("b", "b", "a"), mail("c", "c", "a", "x")},
			[]string{"b -> (a) in b", "c -> (x) in b"},
		},
		"In-Reply-To wins over References": {
			[]connectors.Message{mail("a", "a"), mail("b", "b"), with(mail("c", "c", "a", "b"), func(m *connectors.Message) { m.InReplyTo = "a" })},
			[]string{"a in a", "b in a", "c -> a in a"},
		},
		"a cycle loses one edge": {
			[]connectors.Message{mail("b", "b", "a"), mail("c", "c", "b"), mail("a", "a", "c")},
			[]string{"a in a", "b -> a in a", "c -> b in a"},
		},
		"a mail is not its own parent": {[]connectors.Message{mail("a", "a", "a")}, []string{"a in a"}},
		"an equal subject does not link": {
			[]connectors.Message{with(mail("a", "a"), titled), with(mail("b", "b"), titled)},
			[]string{"a in a", "b in b"},
		},
		"a provider's thread joins without an edge": {
			[]connectors.Message{with(mail("a", "a"), grouped), with(mail("b", "b"), grouped)},
			[]string{"a in a", "b in a"},
		},
		"Thread-Index gives threads and edges": {
			[]connectors.Message{indexed("c", 1, 1, 2), indexed("b", 1, 1), indexed("a", 1), indexed("d", 2)},
			[]string{"a in a", "b -> a in a", "c -> b in a", "d in d"},
		},
		"a second copy adds its links": {
			[]connectors.Message{mail("a", "a"), mail("b", "b"), mail("b", "b", "a")},
			[]string{"a in a", "b -> a in a"},
		},
		"kinds do not link": {
			[]connectors.Message{mail("a", "a"), with(mail("b", "b", "a"), func(m *connectors.Message) { m.Kind = connectors.Chat })},
			[]string{"a in a", "b -> (a) in b"},
		},
	}
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		for name, tc := range cases {
			t.Run(name, func(t *testing.T) {
				c := s.NewCollection(t)
				for _, m := range tc.messages {
					c.Add(m)
				}
				equal(t, "graph", c.Shape(), tc.want)
			})
		}
	})
}

func TestThreadIDsOutliveMergeAndSplit(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		c := s.NewCollection(t)
		c.Add(mail("a", "a"), mail("b", "b"))
		first := c.All()
		sizes := func() (sizes []int) {
			for _, m := range first {
				thread, err := lookup.ThreadOf(t.Context(), c, m.Thread.String())
				if err != nil {
					t.Fatal(err)
				}
				sizes = append(sizes, thread.MessageCount)
			}
			return sizes
		}

		c.Add(editable(mail("c", "c", "a", "b")))
		equal(t, "merged graph", c.Shape(), []string{"a in a", "b in a", "c -> b in a"})
		equal(t, "sizes under the old ids", sizes(), []int{3, 3})

		c.Add(editable(mail("c", "c", "b")))
		equal(t, "split graph", c.Shape(), []string{"a in a", "b in b", "c -> b in b"})
		equal(t, "sizes under the old ids", sizes(), []int{1, 2})
	})
}

func TestAThreadOutlivesItsRemovedMessages(t *testing.T) {
	at := func(id string) connectors.Sighting { return connectors.Sighting{Place: "in", ProviderID: id} }
	item := func(id string, references ...string) connectors.Message {
		return with(mail(id, id, references...), func(m *connectors.Message) { m.Sighting = at(id) })
	}
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		c := s.NewCollection(t)
		c.Add(item("a"), item("b", "a"), item("c", "a"), item("d", "a"))
		id := c.All()[0].Thread.String()
		c.Commit(connectors.Batch{Withdrawn: []connectors.Sighting{at("a")}})
		c.Commit(connectors.Batch{Withdrawn: []connectors.Sighting{at("b")}})
		equal(t, "graph", c.Shape(), []string{"c -> (a) in c", "d -> (a) in c"})
		if thread, err := lookup.ThreadOf(t.Context(), c, id); err != nil || thread.MessageCount != 2 {
			t.Errorf("the first thread id gives %+v, %v", thread, err)
		}
		c.Add(item("a"))
		equal(t, "graph", c.Shape(), []string{"a in a", "c -> a in a", "d -> a in a"})
	})
}
