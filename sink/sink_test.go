package sink_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/query/lookup"
	"github.com/skein/skein/internal/testkit/graphtest"
	"github.com/skein/skein/sink"
)

func TestSightings(t *testing.T) {
	at := func(place, id string, labels ...string) connectors.Sighting {
		return connectors.Sighting{Place: place, ProviderID: id, Labels: labels}
	}
	seen := func(id string, s connectors.Sighting) []connectors.Message {
		return []connectors.Message{with(mail(id, id), func(m *connectors.Message) { m.Sighting = s })}
	}
	steps := []struct {
		name  string
		batch connectors.Batch
		want  string
	}{
		{"first", connectors.Batch{Messages: seen("a", at("in", "1", "Unread"))}, "a: in/1[Unread];"},
		{"elsewhere", connectors.Batch{Messages: seen("a", at("work", "1"))}, "a: in/1[Unread] work/1[];"},
		{"changed", connectors.Batch{Changed: []connectors.Sighting{at("in", "1", "Flagged"), at("in", "9", "Unknown")}}, "a: in/1[Flagged] work/1[];"},
		{"id reused", connectors.Batch{Messages: seen("b", at("in", "1"))}, "a: work/1[];b: in/1[];"},
		{"listed", connectors.Batch{Messages: seen("b", at("in", "2")), Listings: []connectors.Listing{{Place: "in", ProviderIDs: []string{"2"}}}}, "a: work/1[];b: in/2[];"},
		{"removed", connectors.Batch{Removed: []connectors.Sighting{at("work", "1")}}, "a:;b: in/2[];"},
	}
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		c := s.NewCollection(t)
		for _, step := range steps {
			c.Commit(step.batch)
			var got strings.Builder
			for _, m := range c.All() {
				got.WriteString(m.MessageID + ":")
				for _, s := range m.Sightings {
					fmt.Fprintf(&got, " %s/%s%v", s.Place, s.ProviderID, s.Labels)
				}
				got.WriteString(";")
			}
			equal(t, step.name, got.String(), step.want)

			revision := c.Now().Revision
			c.Commit(step.batch)
			equal(t, "revision after repeating "+step.name, c.Now().Revision, revision)
		}
	})
}

func TestMovedCursorFailsTheCommit(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		c := s.NewCollection(t)
		stream := connectors.Stream{Name: "inbox"}
		_, err := c.Sync(connectors.Func(func(ctx context.Context, cursor connectors.CursorFunc, emit connectors.EmitFunc) error {
			if _, err := cursor(ctx, stream); err != nil {
				return err
			}
			c.Commit(connectors.Batch{Stream: stream, Cursor: "rival"})
			return emit(ctx, connectors.Batch{Stream: stream, Cursor: "late", Messages: []connectors.Message{mail("a", "a")}})
		}))
		if !errors.Is(err, sink.ErrCursorMoved) {
			t.Errorf("Sync = %v, want ErrCursorMoved", err)
		}
		equal(t, "messages", c.Now().Messages, 0)
	})
}

func TestBadItemsAreKeptAsRejectsUntilARestart(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		c := s.NewCollection(t)
		stream := connectors.Stream{Name: "file"}
		places := func() (places []string) {
			rejects, err := lookup.Rejects(t.Context(), c)
			if err != nil {
				t.Fatal(err)
			}
			for _, r := range rejects {
				places = append(places, r.Place)
			}
			return places
		}
		line := connectors.Reject{Place: "file:7", Cause: "not JSON"}
		salvaged := with(mail("odd\xff", "caf\xe9"), func(m *connectors.Message) { m.Date = time.Date(20260, 1, 1, 0, 0, 0, 0, time.UTC) })
		summary := c.Commit(connectors.Batch{Stream: stream, Rejects: []connectors.Reject{line}, Messages: []connectors.Message{
			mail("", "no id"), salvaged, with(mail("k", "k"), func(m *connectors.Message) { m.Kind = "fax" }),
		}})
		equal(t, "summary", summary, sink.Summary{New: 1, Rejected: 3})
		equal(t, "texts", texts(c), []string{"caf\uFFFD"})
		equal(t, "rejects", places(), []string{"file:7", "inbox (k)", "inbox (item 1)"})

		c.Commit(connectors.Batch{Stream: connectors.Stream{Name: "other"}, Restart: true})
		c.Commit(connectors.Batch{Stream: stream, Restart: true, Rejects: []connectors.Reject{line}})
		equal(t, "rejects after a restart", places(), []string{"file:7"})
	})
}

func TestOnlyARestoringSourceTakesExports(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		c := s.NewCollection(t)
		exported := func(format int) connectors.Message {
			return with(mail("a", "a"), func(m *connectors.Message) {
				m.Export = fmt.Appendf(nil, `{"message_id":"a","text":"a","restore":{"format":%d}}`, format)
			})
		}
		summary, err := sink.Sync(t.Context(), c.Store, sink.Source{Name: "hook", Collection: c.Name(), Connector: replay([][]connectors.Message{{exported(1)}}, -1)})
		if err != nil {
			t.Fatal(err)
		}
		equal(t, "without Restore", summary, sink.Summary{Rejected: 1})
		equal(t, "a newer format", c.Add(exported(99)), sink.Summary{Rejected: 1})
		equal(t, "with Restore", c.Add(exported(1)), sink.Summary{New: 1})
	})
}

func TestAStreamMayNameItsCollection(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		own := s.NewCollection(t)
		other := s.NewCollection(t)
		own.Add(mail("a", "mine"))
		own.Commit(connectors.Batch{Stream: connectors.Stream{Collection: other.Name()}, Messages: []connectors.Message{mail("b", "theirs", "a")}})
		equal(t, "own graph", own.Shape(), []string{"a in a"})
		equal(t, "other graph", other.Shape(), []string{"b -> (a) in b"})
	})
}

func TestConcurrentWritersConvergeOnOneThread(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		c := s.NewCollection(t)
		var writers sync.WaitGroup
		want := []string{"0 -> (-1) in 0"}
		for i := range 8 {
			if i > 0 {
				want = append(want, fmt.Sprintf("%d -> %d in 0", i, i-1))
			}
			writers.Go(func() {
				source := sink.Source{Name: fmt.Sprint(i), Collection: c.Name(), Connector: replay([][]connectors.Message{{mail(fmt.Sprint(i), "text", fmt.Sprint(i-1))}}, -1)}
				if _, err := sink.Sync(t.Context(), c.Store, source); err != nil {
					t.Error(err)
				}
			})
		}
		writers.Wait()
		equal(t, "graph", c.Shape(), want)
	})
}

func TestNewsOfASightingMayComeInAnyOrder(t *testing.T) {
	asOf := func(minute int, label string) connectors.Sighting {
		return connectors.Sighting{Place: "in", ProviderID: "1", Labels: []string{label}, AsOf: time.Date(2026, 1, 5, 9, minute, 0, 0, time.UTC)}
	}
	seen := func(s connectors.Sighting) connectors.Batch {
		return connectors.Batch{Messages: []connectors.Message{with(mail("a", "a"), func(m *connectors.Message) { m.Sighting = s })}}
	}
	received := seen(asOf(0, "unread"))
	spam := connectors.Batch{Withdrawn: []connectors.Sighting{asOf(1, "spam")}}
	released := seen(asOf(2, "read"))
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		for i, tc := range []struct {
			order  []connectors.Batch
			labels []string
		}{
			{[]connectors.Batch{received, spam, received}, nil},
			{[]connectors.Batch{spam, received}, nil},
			{[]connectors.Batch{received, spam, released}, []string{"read"}},
			{[]connectors.Batch{released, spam, received}, []string{"read"}},
		} {
			c := s.NewCollection(t)
			for _, batch := range tc.order {
				c.Commit(batch)
			}
			var labels []string
			for _, m := range c.All() {
				labels = m.Labels()
			}
			equal(t, fmt.Sprint("labels in order ", i), labels, tc.labels)
			equal(t, fmt.Sprint("messages in order ", i), len(c.Shape()), len(tc.labels))
		}
	})
}

func TestAListingSparesWhatCameSinceAndUnknownItemsAreNamed(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		c := s.NewCollection(t)
		started := time.Now().Add(-time.Second)
		known := connectors.Sighting{Place: "in", ProviderID: "1"}
		other := connectors.Sighting{Place: "in", ProviderID: "2"}
		c.Add(with(mail("a", "a"), func(m *connectors.Message) { m.Sighting = known }))
		stub := connectors.Sighting{Place: "in", ProviderID: "3"}
		c.Add(with(mail("b", ""), func(m *connectors.Message) {
			m.Sighting = stub
			m.Partial = true
		}))
		var unknown []connectors.Sighting
		c.Commit(connectors.Batch{
			Changed: []connectors.Sighting{known, other, stub}, OnUnknown: func(s connectors.Sighting) { unknown = append(unknown, s) },
			Listings: []connectors.Listing{{Place: "in", Started: started}},
		})
		equal(t, "unknown", unknown, []connectors.Sighting{other, stub})
		equal(t, "sightings", len(c.All()[0].Sightings), 1)
	})
}
