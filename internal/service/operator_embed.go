package service

import (
	"context"
	"errors"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/embed/backlog"
	"github.com/skein/skein/internal/embed/catchup"
	"github.com/skein/skein/internal/embed/embedder"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/lease"
)

// Embedded counts the work of an embedding pass.
type Embedded struct {
	Chunks  int `json:"embedded"`
	Threads int `json:"threads"`
	// Refused counts the chunks that the embedding server would not take.
	Refused int `json:"-"`
	// ThreadFault says why threads were left without their vectors. Searches work without them, so it is no error.
	ThreadFault error `json:"-"`
}

// EmbedProgress follows the two passes: over chunks, and then over the changes to threads.
type EmbedProgress struct{ Chunks, Threads Progress }

// Embed makes the vectors that the operator's collection lacks. With reset, it drops all of them
// first, so that the model can change.
func (o *Operator) Embed(ctx context.Context, reset bool, progress EmbedProgress) (Embedded, error) {
	if reset {
		e, err := o.service.Embedder(ctx)
		if err != nil {
			return Embedded{}, err
		}
		if err := backlog.Reset(ctx, o.collection, e); err != nil {
			return Embedded{}, err
		}
	}
	done, err := o.embed(ctx, []string{o.Collection()}, o.requireThreadModel, progress)
	if err != nil || done.ThreadFault != nil {
		return done, err
	}
	// Another machine may have made the threads' vectors. Searches here need the model too, and do not fetch it.
	ofThreads, err := store.Get[model.Derivation](ctx, o.collection, model.DerivationRecord, model.OfThreads)
	if err != nil || ofThreads.Model == "" {
		return done, err
	}
	e, fault := o.requireThreadModel(ctx)
	if fault == nil {
		fault = backlog.CheckModel(model.Embedding{Model: ofThreads.Model}, e.Model())
	}
	if fault != nil {
		done.ThreadFault = &catchup.ThreadModelError{Err: fault}
	}
	return done, nil
}

func (o *Operator) requireThreadModel(ctx context.Context) (embedder.Embedder, error) {
	return o.service.ThreadEmbedder(embedder.Required(ctx))
}

// EmbedBacklogs works off the backlogs of the named collections, sharing the work with any
// daemons. It opens the model only if there is work. The counts are valid even with an error.
func (o *Operator) EmbedBacklogs(ctx context.Context, names []string, progress EmbedProgress) (Embedded, error) {
	isLarge, err := o.hasLargeCollection(ctx, names)
	if err != nil {
		return Embedded{}, err
	}
	// Without a network, each scheduled sync would otherwise wait for the download to fail again.
	ofThreads, _ := o.config.Embedding.Options("", nil).ForThreads()
	if isLarge && !ofThreads.FailedLately() {
		return o.embed(ctx, names, o.requireThreadModel, progress)
	}
	done, err := o.embed(ctx, names, o.service.ThreadEmbedder, progress)
	if !isLarge && errors.Is(done.ThreadFault, embedder.ErrNotDownloaded) { // A search says that the threads are pending.
		done.ThreadFault = nil
	}
	return done, err
}

// minMessagesToDownload is the size of collection from which a command that writes also fetches the threads' model.
// Someone who tries Skein on a few mails should not wait for that, and among a few threads it adds little.
const minMessagesToDownload = 1000

func (o *Operator) hasLargeCollection(ctx context.Context, names []string) (bool, error) {
	for _, name := range names {
		c, err := o.handle().Collection(name)
		if err != nil {
			return false, err
		}
		state, err := c.State(ctx)
		if err != nil || state.Messages >= minMessagesToDownload {
			return true, err
		}
	}
	return false, nil
}

func (o *Operator) embed(
	ctx context.Context, names []string, threadModel embedder.Opener, progress EmbedProgress,
) (done Embedded, _ error) {
	collections, pending, err := o.backlogs(ctx, names)
	if err != nil || len(collections) == 0 {
		return Embedded{}, err
	}
	e, err := o.service.Embedder(ctx)
	if err != nil {
		return Embedded{}, err
	}
	member := lease.Join(ctx, o.handle().System(), lease.Options{Length: o.config.Lease, Log: o.log})
	defer member.Leave()
	member.UseModel(e.Model())

	refused := func(chunks int) {
		done.Chunks -= chunks
		done.Refused += chunks
	}
	worker := catchup.Worker{
		Worker:      backlog.Worker{Model: e, Member: member, OnRefused: refused},
		Handle:      o.handle(),
		ThreadModel: threadModel,
	}
	progress.Chunks(0, pending)
	for _, c := range collections {
		err := worker.DrainChunks(ctx, c, func(step catchup.Step) {
			done.Chunks += step.Chunks
			progress.Chunks(done.Chunks+done.Refused, pending)
		})
		if err != nil {
			return done, err
		}
	}
	done.Threads, err = embedThreads(ctx, worker, collections, progress.Threads)
	if catchup.IsThreadModelError(err) && ctx.Err() == nil {
		done.ThreadFault = err
		return done, nil
	}
	return done, err
}

// embedThreads returns the number of vectors that it made.
func embedThreads(
	ctx context.Context, worker catchup.Worker, collections []store.Collection, progress Progress,
) (made int, _ error) {
	var done, total int
	for _, c := range collections {
		pending, err := catchup.PendingThreads(ctx, c)
		if err != nil {
			return 0, err
		}
		total += pending.Changes
	}
	for _, c := range collections {
		err := worker.DrainThreads(ctx, c, func(step catchup.Step) {
			made += step.Threads
			done += step.Changes
			if made > 0 { // Until then the model may be downloading, which has a bar of its own.
				progress(done, total)
			}
		})
		if err != nil {
			return made, err
		}
	}
	return made, nil
}

// backlogs returns those of the named collections that may lack a vector, and how many of their chunks do.
func (o *Operator) backlogs(ctx context.Context, names []string) (collections []store.Collection, pending int, _ error) {
	for _, name := range names {
		c, err := o.handle().Collection(name)
		if err != nil {
			return nil, 0, err
		}
		isBehind, err := catchup.IsBehind(ctx, c)
		if err != nil {
			return nil, 0, err
		}
		if !isBehind {
			continue
		}
		state, err := c.State(ctx)
		if err != nil {
			return nil, 0, err
		}
		collections = append(collections, c)
		pending += state.Pending
	}
	return collections, pending, nil
}
