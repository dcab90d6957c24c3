package daemon

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/base/wakeup"
	"github.com/skein/skein/internal/embed/backlog"
	"github.com/skein/skein/internal/embed/catchup"
	"github.com/skein/skein/internal/embed/embedder"
	"github.com/skein/skein/internal/sources/runner"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/lease"
)

const (
	// A step grows until it takes about stepTime. A longer one would keep new mail waiting, and
	// shorter ones would cost more transactions.
	minStepChunks = 16
	maxStepChunks = 512
	stepTime      = 500 * time.Millisecond
	// mismatchPause is how soon a collection with another model's vectors is looked at again.
	mismatchPause = time.Minute
	// pollInterval is how soon the backlog that another process leaves is noticed.
	pollInterval = 5 * time.Second
	// sweepInterval is how soon other work for the vectors of words and threads is noticed, such as what another
	// process's forgetting leaves. Looking for that takes a few reads for each collection.
	sweepInterval = 10 * time.Minute
	// threadChanges makes a step for threads of about stepTime to a second.
	threadChanges = 32
)

// A vectorWorker works off the backlogs of all collections, a step of each in turn.
type vectorWorker struct {
	store  *store.Handle
	member *lease.Member
	model  func(context.Context) (embedder.Embedder, error)
	// threadModel is nil if threads get no vectors.
	threadModel *backgroundModel
	log         *slog.Logger
	// These sets wake the worker. They have the collections that have just got new mail, old mail,
	// or this daemon's model.
	live, backfilled, modelChanged wakeup.Set[string]
	// requests and backfills say whether the daemon is being called, and is storing old mail.
	requests, backfills activity

	// pauses has the collections whose last step failed, so that the others go on meanwhile.
	// threadPauses has those whose chunks go on, but not their threads.
	pauses, threadPauses map[string]*pause
	stepChunks           int
}

// A pause says until when a collection is skipped.
type pause struct {
	runner.Retry
	until time.Time
	// mismatch says that the collection has another model's vectors, which is logged only once.
	mismatch bool
}

func newVectorWorker(
	s *store.Handle, member *lease.Member, model func(context.Context) (embedder.Embedder, error), log *slog.Logger,
) *vectorWorker {
	return &vectorWorker{
		store: s, member: member, model: model, log: log,
		pauses: map[string]*pause{}, threadPauses: map[string]*pause{}, stepChunks: minStepChunks,
	}
}

// open returns the daemon's model. It also tells the other daemons, which then do not replace its vectors.
func (w *vectorWorker) open(ctx context.Context) (embedder.Embedder, error) {
	e, err := w.model(ctx)
	if err != nil {
		return nil, err
	}
	w.member.UseModel(e.Model())
	return e, nil
}

// onCommit wakes the worker for a batch's collection. It may be called from any goroutine.
func (w *vectorWorker) onCommit(b *connectors.Batch) {
	if b.Live {
		w.live.Add(b.Stream.Collection)
	} else {
		w.backfills.note()
		w.backfilled.Add(b.Stream.Collection)
	}
}

// run embeds until ctx ends. Collections with new mail go first.
func (w *vectorWorker) run(ctx context.Context) {
	var (
		queue               []string
		nextPoll, nextSweep time.Time
	)
	for ctx.Err() == nil {
		if !time.Now().Before(nextPoll) {
			// A store that is down is reported by whoever writes to it.
			names, _ := w.store.Backlogged(ctx)
			queue = appendMissing(queue, names)
			queue = appendMissing(queue, slices.Collect(maps.Keys(w.pauses)))
			queue = appendMissing(queue, slices.Collect(maps.Keys(w.threadPauses)))
			nextPoll = time.Now().Add(pollInterval)
		}
		if !time.Now().Before(nextSweep) {
			queue = appendMissing(queue, w.sweep(ctx))
			nextSweep = time.Now().Add(sweepInterval)
		}
		for _, name := range w.modelChanged.Take() {
			delete(w.pauses, name)
			delete(w.threadPauses, name)
			queue = appendMissing(queue, []string{name})
		}
		live := w.live.Take()
		if len(live) > 0 {
			w.stepChunks = minStepChunks
		}
		queue = appendMissing(live, queue)
		queue = appendMissing(queue, w.backfilled.Take())
		// Serving requests and indexing a backfill's keywords take all cores, so old mail's vectors wait.
		isBusy := w.requests.recent() && w.backfills.recent()
		if len(queue) == 0 || len(live) == 0 && isBusy {
			select {
			case <-ctx.Done():
			case <-w.live.Added():
			case <-w.backfilled.Added():
			case <-w.modelChanged.Added():
			case <-time.After(time.Until(nextPoll)):
			}
			continue
		}
		name := queue[0]
		queue = queue[1:]
		hasMore := w.step(ctx, name)
		if hasMore {
			queue = append(queue, name)
		}
	}
}

// sweep returns the collections that may lack a vector of any sort.
func (w *vectorWorker) sweep(ctx context.Context) []string {
	names, _ := w.store.Collections(ctx)
	return slices.DeleteFunc(names, func(name string) bool {
		c, err := w.store.Collection(name)
		if err != nil {
			return true
		}
		isBehind, err := catchup.IsBehind(ctx, c)
		return err != nil || !isBehind
	})
}

// step embeds some of what a collection lacks, and reports whether there may be more to embed at once.
func (w *vectorWorker) step(ctx context.Context, name string) bool {
	if w.pauses[name].isOn() {
		return false
	}
	began := time.Now()
	done, err := w.do(ctx, name, catchup.Worker.StepChunks, w.stepChunks)
	if ctx.Err() != nil {
		return false
	}
	if err != nil {
		w.pauseAfter(w.pauses, name, "cannot embed; the mail is found by keyword meanwhile", err)
		return false
	}
	delete(w.pauses, name)
	if done.More {
		w.stepChunks = nextStep(w.stepChunks, time.Since(began))
		return true
	}
	return w.stepThreads(ctx, name)
}

func (w *vectorWorker) stepThreads(ctx context.Context, name string) bool {
	if w.threadModel == nil || w.threadPauses[name].isOn() {
		return false
	}
	done, err := w.do(ctx, name, catchup.Worker.StepThreads, threadChanges)
	switch {
	case ctx.Err() != nil:
	case errors.Is(err, embedder.ErrNotDownloaded): // The download logs its own failures.
		w.threadPauses[name] = &pause{until: time.Now().Add(pollInterval)}
	case err != nil:
		w.pauseAfter(w.threadPauses, name, "cannot embed threads; searches go on without their vectors", err)
	default:
		delete(w.threadPauses, name)
		return done.More
	}
	return false
}

func (p *pause) isOn() bool { return p != nil && time.Now().Before(p.until) }

// pauseAfter logs the error of a collection's step, and gives the collection a pause.
func (w *vectorWorker) pauseAfter(pauses map[string]*pause, name, warning string, err error) {
	if pauses[name] == nil {
		pauses[name] = &pause{}
	}
	p := pauses[name]
	_, mismatch := errors.AsType[*backlog.MismatchError](err)
	if !mismatch || !p.mismatch {
		w.log.Warn(warning, "collection", name, "error", err)
	}
	p.mismatch = mismatch
	if mismatch {
		p.until = time.Now().Add(mismatchPause)
	} else {
		p.until = time.Now().Add(p.After(err))
	}
}

// nextStep returns how many chunks would take stepTime, but at most twice as many as last time.
func nextStep(chunks int, took time.Duration) int {
	fitting := int(time.Duration(chunks) * stepTime / max(took, 1))
	return max(minStepChunks, min(fitting, 2*chunks, maxStepChunks))
}

// A stepFunc is one of the steps of a [catchup.Worker].
type stepFunc func(catchup.Worker, context.Context, store.Collection, int) (catchup.Step, error)

func (w *vectorWorker) do(ctx context.Context, name string, step stepFunc, most int) (catchup.Step, error) {
	c, err := w.store.Collection(name)
	if err != nil {
		return catchup.Step{}, err
	}
	model, err := w.open(ctx)
	if err != nil {
		return catchup.Step{}, err
	}
	warn := func(chunks int) {
		w.log.Warn("the embedding server refused some passages; `skein rejects` lists their messages", "collection", name, "passages", chunks)
	}
	worker := catchup.Worker{
		Worker:      backlog.Worker{Model: model, Member: w.member, OnRefused: warn},
		Handle:      w.store,
		ThreadModel: w.threadModel.get,
	}
	return step(worker, ctx, c, most)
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
