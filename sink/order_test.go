package sink_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/connectors/files"
	"github.com/skein/skein/internal/domain/export"
	"github.com/skein/skein/internal/testkit/graphtest"
)

// mailbox draws copies of a few mails, whose links may point anywhere: at absent
// mail, in circles, and differently from one copy to the next.
func mailbox() *rapid.Generator[[]connectors.Message] {
	id := rapid.Map(rapid.IntRange(0, 15), func(n int) string { return fmt.Sprintf("m%02d", n) })
	return rapid.SliceOfN(rapid.Custom(func(t *rapid.T) connectors.Message {
		name := id.Draw(t, "id")
		m := mail(name, "the words of "+name, rapid.SliceOfN(id, 0, 2).Draw(t, "references")...)
		m.Date = time.Date(2026, 1, 1+int(name[2])%4, 0, 0, 0, 0, time.UTC)
		m.Sighting.Labels = []string{rapid.SampledFrom([]string{"Inbox", "Work"}).Draw(t, "label")}
		switch rapid.IntRange(0, 7).Draw(t, "group") {
		case 6:
			m.ProviderThread = "gmail:" + id.Draw(t, "thread")
		case 7:
			m.References = nil
			m.ThreadIndex = make([]byte, 22+5*rapid.IntRange(0, 2).Draw(t, "depth"))
		}
		return m
	}), 1, 14)
}

var errKilled = errors.New("killed")

// replay emits the batches after its cursor, and dies before the one numbered dieAt.
func replay(batches [][]connectors.Message, dieAt int) connectors.Func {
	return func(ctx context.Context, cursor connectors.CursorFunc, emit connectors.EmitFunc) error {
		stream := connectors.Stream{Name: "replay"}
		saved, err := cursor(ctx, stream)
		for i := len(saved); err == nil && i < len(batches); i++ {
			if i == dieAt {
				return errKilled
			}
			err = emit(ctx, connectors.Batch{Stream: stream, Cursor: strings.Repeat("+", i+1), Messages: batches[i]})
		}
		return err
	}
}

func TestOrderDoesNotMatter(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		graphtest.CheckProperty(t, 150, 20, func(t *rapid.T) {
			messages := mailbox().Draw(t, "messages")
			atOnce := s.NewCollection(t)
			atOnce.Add(messages...)
			want := describe(atOnce)

			repeats := rapid.SliceOfN(rapid.SampledFrom(messages), 0, 4).Draw(t, "repeats")
			shuffled := rapid.Permutation(slices.Concat(messages, repeats)).Draw(t, "order")
			batches := slices.Collect(slices.Chunk(shuffled, rapid.IntRange(1, 5).Draw(t, "batch size")))
			piecemeal := s.NewCollection(t)
			if _, err := piecemeal.Sync(replay(batches, rapid.IntRange(0, len(batches)-1).Draw(t, "death"))); !errors.Is(err, errKilled) {
				t.Fatalf("interrupted Sync = %v", err)
			}
			if _, err := piecemeal.Sync(replay(batches, -1)); err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(want, describe(piecemeal)); diff != "" {
				t.Fatalf("the order shows (-at once +piecemeal):\n%s", diff)
			}

			revision := piecemeal.Now().Revision
			piecemeal.Add(messages...)
			if piecemeal.Now().Revision != revision {
				t.Fatal("a repeat wrote to the store")
			}
			if diff := cmp.Diff(want, describe(restored(t, s, piecemeal))); diff != "" {
				t.Fatalf("the export differs (-original +restored):\n%s", diff)
			}
		})
	})
}

func describe(c graphtest.Collection) []string {
	shape := c.Shape()
	for i, m := range c.All() {
		shape[i] += fmt.Sprint(" ", m.Labels(), " ", m.Text)
	}
	return shape
}

// restored imports c's export into a new collection.
func restored(t graphtest.T, s graphtest.Store, c graphtest.Collection) graphtest.Collection {
	var exported bytes.Buffer
	if err := export.Write(t.Context(), c, &exported, func(int) {}); err != nil {
		t.Fatalf("export: %v", err)
	}
	other := s.NewCollection(t)
	if summary, err := other.Sync(&files.Connector{Paths: []string{"-"}, Stdin: &exported}); err != nil || summary.Rejected > 0 {
		t.Fatalf("import = %+v, %v", summary, err)
	}
	return other
}
