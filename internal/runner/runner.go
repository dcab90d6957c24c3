// Package runner decides when each part of a source is synced. Schedules, retries
// and reporting are written here once, for every connector.
//
// One goroutine owns a Runner's state. It hands out turns, a few at a time, and
// each part has its own backoff, so one that fails or has years to backfill holds
// up no other. A run lasts until no part has work that it could do now: whatever
// falls due meanwhile joins it, so runs never overlap.
package runner

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/graph"
	"github.com/skein/skein/internal/journal"
	"github.com/skein/skein/internal/lease"
	"github.com/skein/skein/internal/store"
)

const (
	// turnsAtOnce is the bound that connectors.Divided promises.
	turnsAtOnce = 4
	// A single pass gives a part up after so many failures in a row, and rather
	// than wait longer than maxWaitOnce.
	maxFailuresOnce = 5
	maxWaitOnce     = 5 * time.Minute
)

// A Source is a connector with its settings.
type Source struct {
	Name, Collection string
	Connector        connectors.Connector
	Schedule         cron.Schedule
	// RemoveDeleted removes the messages whose last sighting the source has removed.
	RemoveDeleted bool
}

// A Pass says how a single pass differs from the usual.
type Pass struct {
	// Only names the parts to sync. Empty means all.
	Only []string
	// FromStart disregards the cursors.
	FromStart bool
	// ConfirmDeletions lets a mass deletion through.
	ConfirmDeletions bool
}

// A Runner runs one source, either [Runner.Once] or for good by [Runner.Serve].
type Runner struct {
	Source
	Store *graph.Store
	// Member takes the source's lease.
	Member *lease.Member
	Log    *slog.Logger
	// Committed, if set, is told of each batch of messages that is committed. It
	// is called from several goroutines, with the collection filled in.
	Committed func(*connectors.Batch)

	// lease also collects the news of parts.
	lease *lease.Lease
	pass  *Pass // nil in a daemon
	// parts begins with the root, whose turn lists the others.
	parts []*part
	gone  []journal.Part
	// quietUntil is when the upstream takes requests again.
	quietUntil, nextTick time.Time
	deletions            deletions

	run, lastRun *journal.Run
	trigger      string
	turns        int
	results      chan result
}

func (r *Runner) once(ctx context.Context, pass Pass) (*journal.Run, error) {
	r.pass = &pass
	if pass.ConfirmDeletions {
		r.start(ctx, confirmed)
	} else {
		r.start(ctx, "command")
	}
	r.loop(ctx)
	if ctx.Err() != nil {
		return r.lastRun, ctx.Err()
	} else if r.lastRun.Error != "" {
		return r.lastRun, errors.New(r.lastRun.Error)
	}
	return r.lastRun, nil
}

func (r *Runner) serve(ctx context.Context) {
	r.nextTick = r.Schedule.Next(time.Now())
	r.start(ctx, "start")
	var listening sync.WaitGroup
	defer listening.Wait()
	if waiter, ok := r.Connector.(connectors.Waiter); ok {
		listening.Go(func() { r.listen(ctx, waiter) })
	}
	r.loop(ctx)
}

// wake asks for a turn for a part, or for all with "". It may be called from any goroutine.
func (r *Runner) wake(part string) { r.lease.Told.Add(part) }

func (r *Runner) handle() *store.Handle { return (*store.Handle)(r.Store) }

// start takes over the parts' states from earlier processes, and asks for a first turn.
func (r *Runner) start(ctx context.Context, trigger string) {
	r.Log = r.Log.With("source", r.Name)
	r.results = make(chan result)
	r.parts = []*part{r.newPart("")}
	saved, err := journal.Parts(ctx, r.handle().System(), r.Name)
	if err != nil {
		r.Log.Warn("cannot read the source's state", "error", err)
	}
	for _, state := range slices.DeleteFunc(saved, func(p journal.Part) bool { return p.Webhooks }) {
		p := r.parts[0]
		if state.Name != "" {
			p = r.newPart(state.Name)
			r.parts = append(r.parts, p)
		}
		p.state, p.saved = state, state
	}
	r.parts[0].state.Collection = r.Collection
	r.request(r.parts[0], trigger)
}

func (r *Runner) loop(ctx context.Context) {
	for ctx.Err() == nil {
		now := time.Now()
		if !r.nextTick.IsZero() && !now.Before(r.nextTick) {
			r.nextTick = r.Schedule.Next(now)
			r.request(r.parts[0], "schedule")
		}
		r.startTurns(ctx, now)
		switch {
		case r.run != nil && r.outOfWork():
			if r.applyDeletions(ctx) {
				continue
			}
			if r.finish(ctx); r.pass != nil {
				return
			}
		case r.run != nil && now.Sub(r.run.Saved) >= journal.Heartbeat:
			r.save(ctx)
		}

		select {
		case <-ctx.Done():
		case result := <-r.results:
			if r.count(result); ctx.Err() == nil {
				r.settle(result)
			}
		case <-r.lease.Told.Added():
			r.hear(r.lease.Told.Take())
		case <-time.After(time.Until(r.nextEvent(now))):
		}
	}
	r.stop(ctx)
}

// outOfWork reports whether the run is over. A daemon leaves a retry to a later
// run, but a single pass waits for it.
func (r *Runner) outOfWork() bool {
	return r.turns == 0 && !slices.ContainsFunc(r.parts, func(p *part) bool { return p.due && (r.pass != nil || p.failures == 0) })
}

// nextEvent returns when the loop has something to do unasked. It looks at the
// clock at least once a minute, since a machine may have slept.
func (r *Runner) nextEvent(now time.Time) time.Time {
	times := []time.Time{now.Add(time.Minute), r.nextTick, r.quietUntil}
	if r.run != nil {
		times = append(times, r.run.Saved.Add(journal.Heartbeat))
	}
	for _, p := range r.parts {
		if p.due {
			times = append(times, p.notBefore)
		}
	}
	return slices.MinFunc(slices.DeleteFunc(times, func(t time.Time) bool { return !t.After(now) }), time.Time.Compare)
}

// stop waits for the turns that ctx has cut short, and leaves the journal truthful.
func (r *Runner) stop(ctx context.Context) {
	for r.turns > 0 {
		r.count(<-r.results)
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	r.nextTick = time.Time{}
	for _, p := range r.parts {
		p.due = false
	}
	if r.pass != nil && r.run == nil {
		r.begin(time.Now())
	}
	if r.run != nil {
		r.run.Error = "interrupted; the next run carries on"
		r.finish(ctx)
	} else {
		r.save(ctx)
	}
}

// errNoSuchPart lists some parts, to show how they are named.
func errNoSuchPart(name string, parts []connectors.Stream) error {
	var names []string
	for _, p := range parts[:min(len(parts), 5)] {
		names = append(names, p.Name)
	}
	return fmt.Errorf("the source has no part %q; it has %d, such as %q", name, len(parts), names)
}
