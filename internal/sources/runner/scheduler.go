package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/sources/journal"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/lease"
)

const (
	// turnsAtOnce is the bound that connectors.Divided promises.
	turnsAtOnce = 4
	// A single pass gives a part up after so many failures in a row, and rather
	// than wait longer than maxWaitOnce.
	maxFailuresOnce = 5
	maxWaitOnce     = 5 * time.Minute
)

// A scheduler is a source's state for as long as one lease lasts, since another process
// may work on the source between two. One goroutine owns it.
type scheduler struct {
	Runner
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

func (s *scheduler) once(ctx context.Context, pass Pass) (*journal.Run, error) {
	s.pass = &pass
	if pass.ConfirmDeletions {
		s.start(ctx, confirmed)
	} else {
		s.start(ctx, "command")
	}
	s.loop(ctx)
	if ctx.Err() != nil {
		return s.lastRun, ctx.Err()
	} else if s.lastRun.Error != "" {
		return s.lastRun, errors.New(s.lastRun.Error)
	}
	return s.lastRun, nil
}

func (s *scheduler) serve(ctx context.Context) {
	s.nextTick = s.Schedule.Next(time.Now())
	s.start(ctx, "start")
	var listening sync.WaitGroup
	defer listening.Wait()
	if waiter, ok := s.Connector.(connectors.Waiter); ok {
		listening.Go(func() { s.listen(ctx, waiter) })
	}
	s.loop(ctx)
}

// wake asks for a turn for a part, or for all with "". It may be called from any goroutine.
func (s *scheduler) wake(part string) { s.lease.Signals.Add(part) }

func (s *scheduler) handle() *store.Handle { return (*store.Handle)(s.Store) }

// start takes over the parts' states from earlier processes, and asks for a first turn.
func (s *scheduler) start(ctx context.Context, trigger string) {
	s.parts = []*part{s.newPart("")}
	saved, err := journal.Parts(ctx, s.handle().System(), s.Name)
	if err != nil {
		s.Log.Warn("cannot read the source's state", "error", err)
	}
	for _, state := range slices.DeleteFunc(saved, func(p journal.Part) bool { return p.Webhooks }) {
		p := s.parts[0]
		if state.Name != "" {
			p = s.newPart(state.Name)
			s.parts = append(s.parts, p)
		}
		p.state = state
		p.saved = state
		p.state.Removed = false
	}
	s.parts[0].state.Collection = s.Collection
	s.request(s.parts[0], trigger)
}

func (s *scheduler) loop(ctx context.Context) {
	for ctx.Err() == nil {
		now := time.Now()
		if !s.nextTick.IsZero() && !now.Before(s.nextTick) {
			s.nextTick = s.Schedule.Next(now)
			s.request(s.parts[0], "schedule")
		}
		s.startTurns(ctx, now)
		switch {
		case s.run != nil && s.outOfWork():
			if s.applyDeletions(ctx) {
				continue
			}
			s.finish(ctx)
			if s.pass != nil {
				return
			}
		case s.run != nil && now.Sub(s.run.Saved) >= journal.Heartbeat:
			s.save(ctx)
		}

		select {
		case <-ctx.Done():
		case result := <-s.results:
			s.count(result)
			if ctx.Err() == nil {
				s.settle(result)
			}
		case <-s.lease.Signals.Added():
			s.hear(s.lease.Signals.Take())
		case <-time.After(time.Until(s.nextEvent(now))):
		}
	}
	s.stop(ctx)
}

// outOfWork reports whether the run is over. A daemon leaves a retry to a later
// run, but a single pass waits for it.
func (s *scheduler) outOfWork() bool {
	return s.turns == 0 && !slices.ContainsFunc(s.parts, func(p *part) bool { return p.due && (s.pass != nil || p.failures == 0) })
}

// nextEvent returns when the loop has something to do unasked. It looks at the
// clock at least once a minute, since a machine may have slept.
func (s *scheduler) nextEvent(now time.Time) time.Time {
	times := []time.Time{now.Add(time.Minute), s.nextTick, s.quietUntil}
	if s.run != nil {
		times = append(times, s.run.Saved.Add(journal.Heartbeat))
	}
	for _, p := range s.parts {
		if p.due {
			times = append(times, p.notBefore)
		}
	}
	return slices.MinFunc(slices.DeleteFunc(times, func(t time.Time) bool { return !t.After(now) }), time.Time.Compare)
}

// stop waits for the turns that ctx has cut short, and leaves the journal truthful.
func (s *scheduler) stop(ctx context.Context) {
	for s.turns > 0 {
		s.count(<-s.results)
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	s.nextTick = time.Time{}
	for _, p := range s.parts {
		p.due = false
	}
	if s.pass != nil && s.run == nil {
		s.begin(time.Now())
	}
	if s.run != nil {
		s.run.Error = "interrupted; the next run carries on"
		s.finish(ctx)
	} else {
		s.save(ctx)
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
