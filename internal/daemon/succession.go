package daemon

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/skein/skein/internal/backlog"
	"github.com/skein/skein/internal/lease"
	"github.com/skein/skein/internal/memory"
	"github.com/skein/skein/internal/model"
	"github.com/skein/skein/internal/runner"
	"github.com/skein/skein/internal/store"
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
	// former is empty if only memories may need new vectors.
	former string
	grace  time.Duration
	due    time.Time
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
		if wait = time.Second; failure != nil && ctx.Err() == nil {
			w.log.Warn("cannot change the model; the old vectors stay", "error", failure)
			wait = retry.After(failure)
			// One that fails must not keep the others waiting for good.
			planned = append(planned[1:], planned[0])
		}
	}
}

// survey finds the collections with another model's vectors, or with memories. A store
// that has neither needs no model.
func (w *vectorWorker) survey(ctx context.Context) (planned []*succession, _ error) {
	names, err := w.store.Collections(ctx)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		s, err := w.plan(ctx, name)
		if err != nil {
			return nil, err
		} else if s != nil {
			planned = append(planned, s)
		}
	}
	return planned, nil
}

func (w *vectorWorker) plan(ctx context.Context, name string) (*succession, error) {
	c, err := w.store.Collection(name)
	if err != nil {
		return nil, err
	}
	state, stateErr := c.State(ctx)
	memories, err := c.Records(ctx, store.RecordQuery{Kind: model.MemoryRecord, Scan: true, Limit: 1})
	if err := errors.Join(stateErr, err); err != nil || state.Embedding.Model == "" && len(memories) == 0 {
		return nil, err
	}
	e, err := w.open(ctx)
	if err != nil {
		return nil, err
	}
	s := &succession{collection: c}
	if backlog.CheckModel(state.Embedding, e.Model()) != nil {
		s.former, s.grace = state.Embedding.Model, min(time.Duration(state.Messages)*gracePerMessage, maxGrace)
		s.due = time.Now().Add(s.grace)
		w.log.Warn("the model has changed, so the collection will be embedded again; if that is a mistake, stop the daemon now",
			"collection", name, "from", s.former, "to", e.Model(), "vectors_kept_for", s.grace.Round(time.Second).String())
	} else if len(memories) == 0 {
		return nil, nil
	}
	return s, nil
}

// ripe reports whether the grace is over. It starts again for as long as another process
// uses the former model, and is then long enough for that one to restart.
func (w *vectorWorker) ripe(s *succession) bool {
	peers, known := w.member.Peers()
	if i := slices.IndexFunc(peers, func(p lease.Process) bool { return s.former != "" && p.Model == s.former }); i >= 0 {
		if s.due = time.Now().Add(max(s.grace, w.member.Length())); s.rival != peers[i].String() {
			s.rival = peers[i].String()
			w.log.Warn("the change of model waits for a process that uses the old one", "collection", s.collection.Name(), "process", s.rival)
		}
	}
	return known && !time.Now().Before(s.due)
}

func (w *vectorWorker) carryOut(ctx context.Context, s *succession) (err error) {
	e, err := w.open(ctx)
	if err != nil {
		return err
	}
	refusal := w.member.Hold(ctx, "model/"+s.collection.Name(), func(ctx context.Context, l *lease.Lease) {
		c := l.Fence(s.collection)
		if s.former != "" {
			if err = backlog.Replace(ctx, c, e, s.former); err != nil {
				return
			}
			w.renewed.Add(c.Name())
			w.log.Info("embedding again with the new model", "collection", c.Name())
		}
		var state store.State
		if state, err = c.State(ctx); err == nil && backlog.CheckModel(state.Embedding, e.Model()) == nil {
			_, err = memory.NewShelf(w.store, c, w.open).CatchUp(ctx)
		}
	})
	return errors.Join(refusal, err)
}
