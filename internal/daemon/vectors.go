package daemon

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/backlog"
	"github.com/skein/skein/internal/embedder"
	"github.com/skein/skein/internal/runner"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/wake"
)

const (
	// stepChunks is small, since live mail waits for the step under way.
	stepChunks = 16
	// pollInterval is how soon the backlog that another process leaves is noticed.
	pollInterval = 5 * time.Second
)

// A vectorWorker works off the backlogs of all collections, a step of each in turn.
type vectorWorker struct {
	store *store.Handle
	open  func(context.Context) (embedder.Embedder, error)
	log   *slog.Logger
	// live and backfilled hold the collections that have just got such mail.
	live, backfilled wake.Set[string]
	// requests and backfills say whether the daemon is being called, and is storing old mail.
	requests, backfills activity

	// setbacks keeps a collection that fails, as with another model's vectors, from the others.
	setbacks map[string]*setback
}

type setback struct {
	runner.Retry
	until time.Time
}

func newVectorWorker(s *store.Handle, open func(context.Context) (embedder.Embedder, error), log *slog.Logger) *vectorWorker {
	return &vectorWorker{store: s, open: open, log: log, setbacks: map[string]*setback{}}
}

// notice may be called from any goroutine.
func (w *vectorWorker) notice(b *connectors.Batch) {
	if b.Live {
		w.live.Add(b.Stream.Collection)
	} else {
		w.backfills.note()
		w.backfilled.Add(b.Stream.Collection)
	}
}

func (w *vectorWorker) work(ctx context.Context) {
	var (
		queue    []string
		nextPoll time.Time
	)
	for ctx.Err() == nil {
		if !time.Now().Before(nextPoll) {
			// A store that is down is reported by whoever writes to it.
			names, _ := w.store.Backlogged(ctx)
			queue, nextPoll = appendMissing(queue, names), time.Now().Add(pollInterval)
		}
		live := w.live.Take()
		queue = appendMissing(appendMissing(live, queue), w.backfilled.Take())
		// Words first: with callers and a backfill, no core is left for old mail's vectors.
		if len(queue) == 0 || len(live) == 0 && w.requests.recent() && w.backfills.recent() {
			select {
			case <-ctx.Done():
			case <-w.live.Added():
			case <-w.backfilled.Added():
			case <-time.After(time.Until(nextPoll)):
			}
			continue
		}
		name := queue[0]
		if queue = queue[1:]; w.step(ctx, name) {
			queue = append(queue, name)
		}
	}
}

// step reports whether the collection may have more to embed at once.
func (w *vectorWorker) step(ctx context.Context, name string) bool {
	s := w.setbacks[name]
	if s != nil && time.Now().Before(s.until) {
		return false
	}
	n, err := w.embed(ctx, name)
	if err == nil || ctx.Err() != nil {
		delete(w.setbacks, name)
		return n == stepChunks
	}
	if s == nil {
		s = &setback{}
		w.setbacks[name] = s
	}
	s.until = time.Now().Add(s.After(err))
	w.log.Warn("cannot embed; the mail is found by keyword meanwhile", "collection", name, "error", err)
	return false
}

func (w *vectorWorker) embed(ctx context.Context, name string) (int, error) {
	c, err := w.store.Collection(name)
	if err != nil {
		return 0, err
	}
	model, err := w.open(ctx)
	if err != nil {
		return 0, err
	}
	return backlog.Step(ctx, c, model, stepChunks)
}

func appendMissing(list, more []string) []string {
	if len(list) == 0 {
		return more
	}
	for _, name := range more {
		if !slices.Contains(list, name) {
			list = append(list, name)
		}
	}
	return list
}
