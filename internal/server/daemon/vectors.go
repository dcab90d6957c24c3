package daemon

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/base/wakeup"
	"github.com/skein/skein/internal/embed/backlog"
	"github.com/skein/skein/internal/embed/embedder"
	"github.com/skein/skein/internal/sources/runner"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/lease"
)

const (
	// A step grows until it takes about stepTime: live mail waits for the step under way,
	// and each has a price in transactions.
	minStepChunks, maxStepChunks = 16, 512
	stepTime                     = 500 * time.Millisecond
	// mismatchPause is how soon a collection with another model's vectors is looked at again.
	mismatchPause = time.Minute
	// pollInterval is how soon the backlog that another process leaves is noticed.
	pollInterval = 5 * time.Second
)

// A vectorWorker works off the backlogs of all collections, a step of each in turn.
type vectorWorker struct {
	store  *store.Handle
	member *lease.Member
	model  func(context.Context) (embedder.Embedder, error)
	log    *slog.Logger
	// live and backfilled hold the collections that have just got such mail, and renewed
	// those that have just got this model.
	live, backfilled, renewed wakeup.Set[string]
	// requests and backfills say whether the daemon is being called, and is storing old mail.
	requests, backfills activity

	// setbacks keeps a collection that fails, as with another model's vectors, from the others.
	setbacks   map[string]*setback
	stepChunks int
}

type setback struct {
	runner.Retry
	until    time.Time
	mismatch bool
}

func newVectorWorker(s *store.Handle, member *lease.Member, model func(context.Context) (embedder.Embedder, error), log *slog.Logger) *vectorWorker {
	return &vectorWorker{store: s, member: member, model: model, log: log, setbacks: map[string]*setback{}, stepChunks: minStepChunks}
}

// open returns the daemon's model, whose vectors other daemons then leave alone.
func (w *vectorWorker) open(ctx context.Context) (embedder.Embedder, error) {
	e, err := w.model(ctx)
	if err != nil {
		return nil, err
	}
	w.member.UseModel(e.Model())
	return e, nil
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
			queue = appendMissing(queue, names)
			nextPoll = time.Now().Add(pollInterval)
		}
		for _, name := range w.renewed.Take() {
			delete(w.setbacks, name)
			queue = appendMissing(queue, []string{name})
		}
		live := w.live.Take()
		if len(live) > 0 {
			w.stepChunks = minStepChunks
		}
		queue = appendMissing(appendMissing(live, queue), w.backfilled.Take())
		// Words first: with callers and a backfill, no core is left for old mail's vectors.
		if len(queue) == 0 || len(live) == 0 && w.requests.recent() && w.backfills.recent() {
			select {
			case <-ctx.Done():
			case <-w.live.Added():
			case <-w.backfilled.Added():
			case <-w.renewed.Added():
			case <-time.After(time.Until(nextPoll)):
			}
			continue
		}
		name := queue[0]
		queue = queue[1:]
		if w.step(ctx, name) {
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
	began := time.Now()
	most := w.stepChunks
	n, err := w.embed(ctx, name, most)
	if err == nil || ctx.Err() != nil {
		delete(w.setbacks, name)
		if n == most {
			w.stepChunks = nextStep(most, time.Since(began))
		}
		return n == most
	}
	if s == nil {
		s = &setback{}
		w.setbacks[name] = s
	}
	_, mismatch := errors.AsType[*backlog.MismatchError](err)
	if !mismatch || !s.mismatch {
		w.log.Warn("cannot embed; the mail is found by keyword meanwhile", "collection", name, "error", err)
	}
	s.mismatch = mismatch
	if mismatch {
		s.until = time.Now().Add(mismatchPause)
	} else {
		s.until = time.Now().Add(s.After(err))
	}
	return false
}

func nextStep(chunks int, took time.Duration) int {
	fitting := int(time.Duration(chunks) * stepTime / max(took, 1))
	return max(minStepChunks, min(fitting, 2*chunks, maxStepChunks))
}

func (w *vectorWorker) embed(ctx context.Context, name string, most int) (int, error) {
	c, err := w.store.Collection(name)
	if err != nil {
		return 0, err
	}
	model, err := w.open(ctx)
	if err != nil {
		return 0, err
	}
	warn := func(chunks int) {
		w.log.Warn("the embedding server refused some passages; `skein rejects` lists their messages", "collection", name, "passages", chunks)
	}
	return backlog.Worker{Model: model, Member: w.member, OnRefused: warn}.Step(ctx, c, most)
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
