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

// A daemon that starts with another model keeps the old vectors for a grace period, so that a
// mistake in the config can be undone at no cost. The more there is to embed again, the longer it is.
const (
	gracePerMessage = 20 * time.Millisecond
	maxGrace        = time.Hour
)

// A modelChange moves one collection to this daemon's model. Changes are planned only when the
// daemon starts, so two daemons with different models cannot switch a collection back and forth.
type modelChange struct {
	collection store.Collection
	oldModel   string
	grace      time.Duration
	due        time.Time
	// waitsFor is the process that was last logged as still using the old model.
	waitsFor string
}

// changeModels moves every collection to the daemon's model, and then returns.
func (w *vectorWorker) changeModels(ctx context.Context) {
	var pending []*modelChange
	retryForever(ctx, w.log, "cannot compare the model with the store's", func() (err error) {
		pending, err = w.planChanges(ctx)
		return err
	})
	var (
		retry runner.Retry
		wait  time.Duration
	)
	for len(pending) > 0 {
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
		var err error
		pending, err = w.applyDueChanges(ctx, pending)
		wait = time.Second
		if err != nil && ctx.Err() == nil {
			w.log.Warn("cannot change the model; the old vectors stay", "error", err)
			wait = retry.After(err)
		}
	}
}

// applyDueChanges returns the changes that are still pending, also with an error. It stops at
// one that fails and puts it last, so that it cannot keep the others waiting for good.
func (w *vectorWorker) applyDueChanges(ctx context.Context, changes []*modelChange) ([]*modelChange, error) {
	var pending []*modelChange
	for i, change := range changes {
		peers, peersKnown := w.member.Peers()
		w.postponeWhileInUse(change, peers)
		if !peersKnown || time.Now().Before(change.due) {
			pending = append(pending, change)
			continue
		}
		if err := w.applyChange(ctx, change); err != nil {
			pending = append(pending, changes[i+1:]...)
			return append(pending, change), err
		}
	}
	return pending, nil
}

// planChanges finds the collections with another model's vectors. A store without vectors needs no model.
func (w *vectorWorker) planChanges(ctx context.Context) ([]*modelChange, error) {
	var planned []*modelChange
	err := eachCollection(ctx, w.store, func(ctx context.Context, c store.Collection) error {
		state, err := c.State(ctx)
		if err != nil {
			return err
		}
		if state.Embedding.Model != "" {
			grace := min(time.Duration(state.Messages+state.Memories)*gracePerMessage, maxGrace)
			planned = append(planned, &modelChange{collection: c, oldModel: state.Embedding.Model, grace: grace})
		}
		return nil
	})
	if err != nil || len(planned) == 0 {
		return nil, err
	}
	e, err := w.open(ctx)
	if err != nil {
		return nil, err
	}
	planned = slices.DeleteFunc(planned, func(change *modelChange) bool { return change.oldModel == e.Model() })
	for _, change := range planned {
		change.due = time.Now().Add(change.grace)
		w.log.Warn("the model has changed, so the collection will be embedded again; if that is a mistake, stop the daemon now",
			"collection", change.collection.Name(), "from", change.oldModel, "to", e.Model(),
			"vectors_kept_for", change.grace.Round(time.Second))
	}
	return planned, nil
}

// postponeWhileInUse restarts the grace period if another process uses the old model. It is then
// at least a lease long, so that a restart of that process does not end it.
func (w *vectorWorker) postponeWhileInUse(change *modelChange, peers []lease.Process) {
	i := slices.IndexFunc(peers, func(p lease.Process) bool { return p.Model == change.oldModel })
	if i < 0 {
		return
	}
	change.due = time.Now().Add(max(change.grace, w.member.Length()))
	if process := peers[i].String(); change.waitsFor != process {
		change.waitsFor = process
		w.log.Warn("the change of model waits for a process that uses the old one", "collection", change.collection.Name(), "process", process)
	}
}

func (w *vectorWorker) applyChange(ctx context.Context, change *modelChange) error {
	e, err := w.open(ctx)
	if err != nil {
		return err
	}
	return w.member.Once(ctx, "model/"+change.collection.Name(), func(l *lease.Lease) error {
		if err := backlog.Replace(ctx, l.Fence(change.collection), e, change.oldModel); err != nil {
			return err
		}
		w.modelChanged.Add(change.collection.Name())
		w.log.Info("embedding again with the new model", "collection", change.collection.Name())
		return nil
	})
}
