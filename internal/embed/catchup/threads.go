package catchup

import (
	"context"
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/embed/backlog"
	"github.com/skein/skein/internal/embed/calibration"
	"github.com/skein/skein/internal/embed/embedder"
	"github.com/skein/skein/internal/embed/threadvec"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/feed"
)

// StepThreads brings the vectors up to date for the threads of up to most changes.
func (w Worker) StepThreads(ctx context.Context, c store.Collection, most int) (Step, error) {
	isReady, err := w.isReady(ctx, c)
	if err != nil || !isReady {
		return Step{}, err
	}
	derive := func(ctx context.Context, d *model.Derivation, changes []feed.Change) (result, error) {
		open := func(ctx context.Context) (embedder.Embedder, error) { return w.openThreadModel(ctx, d) }
		return embedThreads(ctx, c, open, feed.ThreadsOf(changes))
	}
	return w.follow(ctx, c, job{model.OfThreads, model.ThreadVectorRecord, derive}, most)
}

// openThreadModel returns the model if it is the derivation's. A derivation without one gets it.
func (w Worker) openThreadModel(ctx context.Context, d *model.Derivation) (embedder.Embedder, error) {
	e, err := w.ThreadModel(ctx)
	if err == nil {
		err = backlog.CheckModel(model.Embedding{Model: d.Model}, e.Model())
	}
	if err != nil {
		return nil, err
	}
	if d.Model == "" {
		d.Model = e.Model()
		d.Range, err = calibration.Measure(ctx, e)
	}
	return e, err
}

func embedThreads(ctx context.Context, c store.Collection, open embedder.Opener, threads []model.ID) (result, error) {
	drafts, basis, err := threadvec.Drafts(ctx, c, threads)
	if err != nil {
		return result{}, err
	}
	stored, err := threadvec.Load(ctx, c, threads)
	if err != nil {
		return result{}, err
	}
	outdated := slices.DeleteFunc(drafts, func(d threadvec.Draft) bool { return d.Matches(stored[d.Thread.String()]) })
	records, err := threadvec.Embed(ctx, open, outdated)
	if err != nil {
		return result{}, &ThreadModelError{err}
	}
	derived := recordsResult(basis, records)
	for _, record := range records {
		if record.Value != nil {
			derived.threads++
		}
	}
	return derived, nil
}
