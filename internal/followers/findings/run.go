package findings

import (
	"context"
	"log/slog"
	"time"

	"github.com/skein/skein/internal/base/parallel"
	"github.com/skein/skein/internal/store"
)

const (
	// A sweep of all collections follows the last after minPause, or after pauseFactor times as
	// long as looking at them took. A read takes in the last few changes itself, so none waits for this.
	minPause    = 5 * time.Second
	pauseFactor = 20
	// A feed that has grown by backfillChanges between two sweeps shows a backfill, whose keywords go first.
	backfillChanges = 1000
)

// Run keeps the findings of all of a store's collections up to date, until ctx ends.
// A daemon calls it in a goroutine of its own. It needs no lease.
func Run(ctx context.Context, h *store.Handle, log *slog.Logger) {
	s := newSweeper(h, log)
	for {
		began := time.Now()
		behind := s.look(ctx)
		pause := max(minPause, pauseFactor*time.Since(began))
		s.work(ctx, behind)
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}

type sweeper struct {
	handle *store.Handle
	log    *slog.Logger
	// ends has the end of each collection's feed at the last look.
	ends map[string]int64
	// failing has the collections whose error has been logged.
	failing map[string]bool
}

func newSweeper(h *store.Handle, log *slog.Logger) *sweeper {
	return &sweeper{handle: h, log: log, ends: map[string]int64{}, failing: map[string]bool{}}
}

// look returns the collections that are behind, and are not being backfilled.
func (s *sweeper) look(ctx context.Context) (behind []store.Collection) {
	names, err := s.handle.Collections(ctx)
	s.report(ctx, "", err)
	for _, name := range names {
		c, err := s.handle.Collection(name)
		if err != nil {
			continue
		}
		isDue, err := s.isDue(ctx, c)
		if err != nil {
			s.report(ctx, name, err)
		} else if isDue {
			behind = append(behind, c)
		}
	}
	return behind
}

func (s *sweeper) isDue(ctx context.Context, c store.Collection) (bool, error) {
	at, err := readStanding(ctx, c)
	if err != nil || !at.isBehind {
		return false, err
	}
	grown := at.end.Seq - s.ends[c.Name()]
	s.ends[c.Name()] = at.end.Seq
	return grown < backfillChanges, nil
}

// work gives the collections a step each in turn, so that a large one keeps no other waiting.
// After a minute it returns, so that the next look can add others.
func (s *sweeper) work(ctx context.Context, queue []store.Collection) {
	for began := time.Now(); len(queue) > 0 && time.Since(began) < time.Minute; {
		c := queue[0]
		queue = queue[1:]
		stepBegan := time.Now()
		_, more, err := Step(ctx, c, changesPerStep)
		s.report(ctx, c.Name(), err)
		if more {
			queue = append(queue, c)
		}
		parallel.Rest(ctx, time.Since(stepBegan))
	}
}

// report logs the first of a run of errors.
func (s *sweeper) report(ctx context.Context, collection string, err error) {
	if err != nil && ctx.Err() == nil && !s.failing[collection] {
		s.log.WarnContext(ctx, "cannot find tasks and entities; trying again", "collection", collection, "error", err)
	}
	s.failing[collection] = err != nil
}
