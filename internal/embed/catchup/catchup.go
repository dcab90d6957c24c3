// Package catchup makes all the vectors that a collection lacks, in the order in which they help a search:
// those of its chunks (package backlog) and its words (package vocabulary), and then those of its threads
// (package threadvec), whose model is slower and may have to be downloaded.
//
// Words and threads follow the change feed. Each has a [model.Derivation] with its cursor, which moves in the
// transaction that stores the vectors. So the work survives any interruption, and holds no lock while a model runs.
package catchup

import (
	"context"
	"errors"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/embed/backlog"
	"github.com/skein/skein/internal/embed/calibration"
	"github.com/skein/skein/internal/embed/embedder"
	"github.com/skein/skein/internal/store"
)

const (
	// These make steps of a few seconds, which is the most that an interruption wastes.
	chunksPerStep        = 128
	threadChangesPerStep = 64
	// othersPause is how long a worker waits when other processes have reserved all that is left.
	othersPause = 250 * time.Millisecond
)

// A Worker embeds from one goroutine.
type Worker struct {
	backlog.Worker
	// Handle is the store of the collections.
	Handle *store.Handle
	// ThreadModel is opened when the first thread needs it.
	ThreadModel embedder.Opener
}

// A Step is what one call has done.
type Step struct {
	// Chunks and Threads count the new vectors.
	Chunks, Threads int
	// Changes counts those of the feed that were taken in.
	Changes int
	// More says that there may be more to do at once.
	More bool
}

// StepChunks embeds up to most chunks, and the new words of about twice as many messages.
func (w Worker) StepChunks(ctx context.Context, c store.Collection, most int) (Step, error) {
	chunks, err := w.Step(ctx, c, most)
	if err != nil {
		return Step{}, err
	}
	step := Step{Chunks: chunks, More: chunks == most}
	isReady, err := w.isReady(ctx, c)
	if err != nil || !isReady {
		return step, err
	}
	if err := w.calibrate(ctx, c); err != nil {
		return step, err
	}
	words, err := w.stepWords(ctx, c, 2*most)
	step.More = step.More || words.More
	return step, err
}

// calibrate stores the range of the chunks' model, if the collection lacks it.
func (w Worker) calibrate(ctx context.Context, c store.Collection) error {
	stored, err := derivation(ctx, c, model.OfChunks)
	if err != nil || stored != nil {
		return err
	}
	measured, err := calibration.Measure(ctx, w.Model)
	if err != nil {
		return err
	}
	return c.Update(ctx, func(ctx context.Context, r store.Reader) (*model.Changeset, error) {
		state, err := r.State(ctx)
		if err != nil || state.Embedding.Model != w.Model.Model() {
			return nil, err
		}
		record := model.JSONRecord(model.DerivationRecord, model.OfChunks, model.Derivation{Model: w.Model.Model(), Range: measured})
		return &model.Changeset{Records: []model.Record{record}}, nil
	})
}

// DrainChunks returns when every chunk and word has its vector. It calls progress after each step.
func (w Worker) DrainChunks(ctx context.Context, c store.Collection, progress func(Step)) error {
	step := func() (Step, error) { return w.StepChunks(ctx, c, chunksPerStep) }
	return drain(ctx, step, progress, func() (bool, error) {
		left, err := c.Backlog(ctx, 1)
		if err != nil || len(left) > 0 {
			return true, err
		}
		if _, learnsWords := w.Model.(embedder.WordEmbedder); !learnsWords {
			return false, nil
		}
		return isBehind(ctx, c, model.OfWords)
	})
}

// DrainThreads returns when every thread has its vector. It calls progress after each step.
func (w Worker) DrainThreads(ctx context.Context, c store.Collection, progress func(Step)) error {
	step := func() (Step, error) { return w.StepThreads(ctx, c, threadChangesPerStep) }
	return drain(ctx, step, progress, func() (bool, error) { return isBehind(ctx, c, model.OfThreads) })
}

// drain takes steps until nothing is left, also of what other processes have reserved.
func drain(ctx context.Context, step func() (Step, error), progress func(Step), isLeft func() (bool, error)) error {
	for {
		done, err := step()
		progress(done)
		if err != nil {
			return err
		}
		if done.More {
			continue
		}
		left, err := isLeft()
		if err != nil || !left {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(othersPause):
		}
	}
}

// A ThreadModelError says that the threads' model cannot be used. All else can be embedded and searched without it.
type ThreadModelError struct{ Err error }

func (e *ThreadModelError) Error() string { return "the model for threads: " + e.Err.Error() }
func (e *ThreadModelError) Unwrap() error { return e.Err }

// IsThreadModelError reports whether err wraps a [ThreadModelError].
func IsThreadModelError(err error) bool {
	_, is := errors.AsType[*ThreadModelError](err)
	return is
}
