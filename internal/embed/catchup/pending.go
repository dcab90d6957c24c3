package catchup

import (
	"context"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/feed"
)

const (
	// maxCounted is how many changes [PendingThreads] reads. That takes a fraction of a second.
	maxCounted  = 50_000
	countedPage = 5000
)

// IsBehind reports whether a collection may lack a vector of any sort. It costs a few small reads.
func IsBehind(ctx context.Context, c store.Collection) (bool, error) {
	state, err := c.State(ctx)
	if err != nil || state.Pending > 0 {
		return true, err
	}
	if !canDerive(state) {
		return false, nil
	}
	begun, err := store.GetAll[model.Derivation](ctx, c, model.DerivationRecord, model.OfWords, model.OfThreads)
	if err != nil || begun[model.OfThreads] == nil { // Words may have none, since a model on a server makes none.
		return true, err
	}
	end, err := store.FeedEnd(ctx, c)
	for _, d := range begun {
		if !feed.Cursor(d.Cursor).IsAt(end) {
			return true, err
		}
	}
	return false, err
}

// Pending is what the threads' vectors have yet to take in. Of a longer backlog, it counts the first 50,000 changes.
type Pending struct {
	// Threads counts those that have changed. Some will turn out to need no new vector.
	Threads int
	Changes int
}

// PendingThreads counts what [Worker.StepThreads] has yet to do.
func PendingThreads(ctx context.Context, c store.Collection) (pending Pending, _ error) {
	d, err := store.Get[model.Derivation](ctx, c, model.DerivationRecord, model.OfThreads)
	if err != nil {
		return Pending{}, err
	}
	if d.Cursor == "" { // Everything is pending, and that is counted without reading it.
		stats, err := c.Stats(ctx)
		return Pending{Threads: stats.Threads, Changes: stats.Messages}, err
	}
	var threads []model.ID
	for cursor := feed.Cursor(d.Cursor); pending.Changes < maxCounted; {
		page, err := feed.ReadOrRestart(ctx, c, cursor, countedPage)
		if err != nil {
			return Pending{}, err
		}
		if len(page.Changes) == 0 {
			break
		}
		pending.Changes += len(page.Changes)
		threads = append(threads, feed.ThreadsOf(page.Changes)...)
		cursor = page.Next
	}
	existing, err := c.Threads(ctx, model.Distinct(threads))
	pending.Threads = len(existing)
	return pending, err
}
