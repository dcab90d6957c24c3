package daemon

import (
	"context"
	"slices"
	"time"

	"github.com/skein/skein/internal/embed/backlog"
	"github.com/skein/skein/internal/sources/runner"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/lease"
)

// Vectors outlive the start of a daemon with another model by a time that grows with the
// cost of making them again, in which a mistake can be noticed and undone for nothing.
const (
	gracePerMessage = 20 * time.Millisecond
	maxGrace        = time.Hour
)

// A succession is the change of one collection to this daemon's model. They are planned
// only at the start and happen once, so no two daemons can pass a collection back and forth.
type succession struct {
	collection store.Collection
	former     string
	grace      time.Duration
	due        time.Time
	// rival is the process that it was last seen to wait for.
	rival string
}

// succeed gives every collection the daemon's model, and then returns.
func (w *vectorWorker) succeed(ctx context.Context) {
	var planned []*succession
	persist(ctx, w.log, "cannot compare the model with the store's", func() (err error) {
		planned, err = w.survey(ctx)
		return err
	})
	var retry runner.Retry
	for wait := time.Duration(0); len(planned) > 0; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
		var failure error
		planned = slices.DeleteFunc(planned, func(s *succession) bool {
			if failure != nil || !w.ripe(s) {
				return false
			}
			failure = w.carryOut(ctx, s)
			return failure == nil
		})
		wait = time.Second
		if failure != nil && ctx.Err() == nil {
			w.log.Warn("cannot change the model; the old vectors stay", "error", failure)
			wait = retry.After(failure)
			// One that fails must not keep the others waiting for good.
			planned = append(planned[1:], planned[0])
		}
	}
}

// survey finds the collections with another model's vectors. A store without vectors needs no model.
func (w *vectorWorker) survey(ctx context.Context) ([]*succession, error) {
	var planned []*succession
	err := eachCollection(ctx, w.store, func(ctx context.Context, c store.Collection) error {
		state, err := c.State(ctx)
		if state.Embedding.Model != "" {
			grace := min(time.Duration(state.Messages+state.Memories)*gracePerMessage, maxGrace)
			planned = append(planned, &succession{collection: c, former: state.Embedding.Model, grace: grace})
		}
		return err
	})
	if err != nil || len(planned) == 0 {
		return nil, err
	}
	e, err := w.open(ctx)
	if err != nil {
		return nil, err
	}
	planned = slices.DeleteFunc(planned, func(s *succession) bool { return s.former == e.Model() })
	for _, s := range planned {
		s.due = time.Now().Add(s.grace)
		w.log.Warn("the model has changed, so the collection will be embedded again; if that is a mistake, stop the daemon now",
			"collection", s.collection.Name(), "from", s.former, "to", e.Model(), "vectors_kept_for", s.grace.Round(time.Second))
	}
	return planned, nil
}

// ripe reports whether the grace is over. It starts again for as long as another process
// uses the former model, and is then long enough for that one to restart.
func (w *vectorWorker) ripe(s *succession) bool {
	peers, known := w.member.Peers()
	if i := slices.IndexFunc(peers, func(p lease.Process) bool { return p.Model == s.former }); i >= 0 {
		s.due = time.Now().Add(max(s.grace, w.member.Length()))
		if s.rival != peers[i].String() {
			s.rival = peers[i].String()
			w.log.Warn("the change of model waits for a process that uses the old one", "collection", s.collection.Name(), "process", s.rival)
		}
	}
	return known && !time.Now().Before(s.due)
}

func (w *vectorWorker) carryOut(ctx context.Context, s *succession) error {
	e, err := w.open(ctx)
	if err != nil {
		return err
	}
	return w.member.Once(ctx, "model/"+s.collection.Name(), func(l *lease.Lease) error {
		if err := backlog.Replace(ctx, l.Fence(s.collection), e, s.former); err != nil {
			return err
		}
		w.renewed.Add(s.collection.Name())
		w.log.Info("embedding again with the new model", "collection", s.collection.Name())
		return nil
	})
}
