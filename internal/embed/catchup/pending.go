package catchup

import (
	"context"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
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
	ofWords, err := derivation(ctx, c, model.OfWords)
	if err != nil {
		return false, err
	}
	if ofWords != nil { // A model on a server makes none.
		behind, err := isBehind(ctx, c, model.OfWords)
		if err != nil || behind {
			return true, err
		}
	}
	return isBehind(ctx, c, model.OfThreads)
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
	for cursor := d.Cursor; pending.Changes < maxCounted; {
		page, err := nextChanges(ctx, c, cursor, countedPage)
		if err != nil {
			return Pending{}, err
		}
		if len(page.Changes) == 0 {
			break
		}
		pending.Changes += len(page.Changes)
		threads = append(threads, threadsOf(page.Changes)...)
		cursor = string(page.Next)
	}
	existing, err := c.Threads(ctx, model.Distinct(threads))
	pending.Threads = len(existing)
	return pending, err
}
