package daemon

import (
	"context"
	"slices"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/lease"
)

// memorySweep is how soon a memory gets the vector that its writer could not make. Memories
// have no backlog, so finding it takes a look at every collection.
const memorySweep = 5 * time.Minute

// sweepMemories embeds the memories that were written while the model was away: at once, and
// now and again. Daemons take turns at it.
func (w *vectorWorker) sweepMemories(ctx context.Context) {
	for ticks := time.Tick(memorySweep); ctx.Err() == nil; {
		err := w.member.Once(ctx, "memories", func(*lease.Lease) error { return eachCollection(ctx, w.store, w.embedMemories) })
		if err != nil && ctx.Err() == nil {
			w.log.Warn("cannot embed memories; they are found by their words meanwhile", "error", err)
		}
		select {
		case <-ctx.Done():
		case <-ticks:
		}
	}
}

// embedMemories opens the model only for a collection that has memories.
func (w *vectorWorker) embedMemories(ctx context.Context, c store.Collection) error {
	some, err := c.Records(ctx, store.RecordQuery{Kind: model.MemoryRecord, Scan: true, Limit: 1})
	if err != nil || len(some) == 0 {
		return err
	}
	e, err := w.open(ctx)
	if err != nil {
		return err
	}
	state, err := c.State(ctx)
	if err != nil || !w.prevails(e.Model(), state.Embedding.Model) {
		return err
	}
	_, err = memory.NewStore(w.store, c, w.open).CatchUp(ctx)
	return err
}

// prevails reports whether memories are to have our model. They follow their collection's mail,
// and without any they stay as they are while processes disagree.
func (w *vectorWorker) prevails(ours, ofMail string) bool {
	if ofMail != "" {
		return ofMail == ours
	}
	peers, _ := w.member.Peers()
	return !slices.ContainsFunc(peers, func(p lease.Process) bool { return p.Model != "" && p.Model != ours })
}
