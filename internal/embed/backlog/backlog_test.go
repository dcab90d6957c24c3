package backlog_test

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/embed/backlog"
	"github.com/skein/skein/internal/embed/embedder"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/lease"
	"github.com/skein/skein/internal/testkit/embeddertest"
	"github.com/skein/skein/internal/testkit/graphtest"
)

// watched is the real model under a name, with a hook before each call.
type watched struct {
	embedder.Embedder
	name   string
	before func(texts []string)
}

func (w watched) Model() string { return w.name }

func (w watched) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	if w.before != nil {
		w.before(texts)
	}
	return w.Embedder.Embed(ctx, texts)
}

func drain(t *testing.T, c graphtest.Collection, e embedder.Embedder) int {
	t.Helper()
	n, err := embeddertest.EmbedChunks(t.Context(), c, e)
	if err != nil || c.Now().Pending != 0 {
		t.Fatalf("Drain = %d, %v, with %d pending", n, err, c.Now().Pending)
	}
	return n
}

func TestLiveMailAndOpeningsGoFirstAndBulkLast(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		c := s.NewCollection(t)
		bulk := graphtest.Mail("0", "bulk")
		bulk.Bulk = true
		c.Add(bulk, graphtest.Mail("2", "reply", "1"), graphtest.Mail("1", "opening"))
		c.Commit(connectors.Batch{Live: true, Messages: []connectors.Message{graphtest.Mail("3", "live", "2")}})

		var order []string
		e := watched{embeddertest.Default(t), "m", func(texts []string) { order = append(order, texts...) }}
		drain(t, c, e)
		drain(t, c, e)
		if want := []string{"live", "opening", "reply", "bulk"}; !slices.Equal(order, want) {
			t.Errorf("embedded %q, want %q", order, want)
		}
	})
}

func TestAnEditDuringEmbeddingGetsItsOwnVector(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		c := s.NewCollection(t)
		write := func(text string) {
			m := graphtest.Mail("a", text)
			m.Editable = true
			c.Add(m)
		}
		write("before")
		var order []string
		drain(t, c, watched{embeddertest.Default(t), "m", func(texts []string) {
			order = append(order, texts...)
			write("after")
		}})
		if want := []string{"before", "after"}; !slices.Equal(order, want) {
			t.Errorf("embedded %q, want %q", order, want)
		}
	})
}

func TestAnotherModelNeedsAReset(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		c := s.NewCollection(t)
		c.Add(graphtest.Mail("a", "first"))
		drain(t, c, watched{Embedder: embeddertest.Default(t), name: "old"})
		c.Add(graphtest.Mail("b", "second"))

		other := watched{Embedder: embeddertest.Default(t), name: "new"}
		if n, err := embeddertest.EmbedChunks(t.Context(), c, other); err == nil ||
			!strings.Contains(err.Error(), "--reset") || c.Now().Pending != 1 {
			t.Fatalf("Drain with another model = %d, %v", n, err)
		}
		if err := backlog.Reset(t.Context(), c, other); err != nil {
			t.Fatal(err)
		}
		if n := drain(t, c, other); n != 2 {
			t.Errorf("embedded %d chunks after the reset, want 2", n)
		}
	})
}

func TestWorkersShareABacklogAndEmbedNothingTwice(t *testing.T) {
	const workers, chunks = 3, 40
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		c := s.NewCollection(t)
		var mails []connectors.Message
		for i := range chunks {
			mails = append(mails, graphtest.Mail(fmt.Sprint(i), fmt.Sprint(i)))
		}
		c.Add(mails...)

		var (
			all      errgroup.Group
			embedded atomic.Int64
			// The first steps are all under way at once, which takes three different claims.
			underWay sync.WaitGroup
		)
		underWay.Add(workers)
		for range workers {
			member := lease.Join(t.Context(), (*store.Handle)(s.Store).System(),
				lease.Options{Length: time.Hour, Log: slog.New(slog.DiscardHandler)})
			defer member.Leave()
			begin := sync.OnceFunc(underWay.Done)
			w := backlog.Worker{Member: member, Model: watched{embeddertest.Default(t), "m", func(texts []string) {
				embedded.Add(int64(len(texts)))
				begin()
				underWay.Wait()
			}}}
			all.Go(func() error {
				defer begin()
				for {
					if n, err := w.Step(t.Context(), c, 4); n == 0 || err != nil {
						return err
					}
				}
			})
		}
		if err := all.Wait(); err != nil || embedded.Load() != chunks || c.Now().Pending != 0 {
			t.Errorf("embedded %d of %d chunks, with %d pending: %v", embedded.Load(), chunks, c.Now().Pending, err)
		}
	})
}
