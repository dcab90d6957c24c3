package monitor

import (
	"context"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/govern/review"
	"github.com/skein/skein/internal/store"
)

const (
	// countBudget is the time after which a scrape leaves the remaining collections to the next.
	countBudget = 500 * time.Millisecond
	// scanPause is how many times its own duration passes before a collection's scan is repeated.
	scanPause = 100
)

// A totaller sums what the collections hold. Each scrape counts for a bounded time and resumes
// where the last one stopped, so a large store gives older totals and not a slower scrape.
type totaller struct {
	store  *store.Handle
	budget time.Duration
	// latest has a few numbers for each collection that the store has now.
	latest map[string]*counts
	// queue holds the collections that this round has yet to count.
	queue []string
	// complete is set at the end of the first round. Before that, a total would be too low.
	complete bool
}

// counts are what one collection held when it was last counted.
type counts struct {
	messages, pending int

	// rejects and held take a scan. It is repeated once the revision has changed, but not before nextScan.
	rejects  int
	held     map[heldKind]int
	revision int64
	nextScan time.Time
}

type heldKind struct {
	itemType string
	level    model.Level
}

// advance counts at least one collection, and at most the rest of a round.
func (t *totaller) advance(ctx context.Context) error {
	if len(t.queue) == 0 {
		if err := t.startRound(ctx); err != nil {
			return err
		}
	}
	deadline := time.Now().Add(t.budget)
	for len(t.queue) > 0 {
		name := t.queue[0]
		t.queue = t.queue[1:] // If this one fails, the next scrape goes on with the others.
		if err := t.count(ctx, name); err != nil {
			return err
		}
		if !time.Now().Before(deadline) {
			break
		}
	}
	if len(t.queue) == 0 {
		t.complete = true
	}
	return nil
}

// startRound queues every collection, and drops the counts of any that the store no longer lists.
func (t *totaller) startRound(ctx context.Context) error {
	names, err := t.store.Collections(ctx)
	if err != nil {
		return err
	}
	kept := map[string]*counts{}
	for _, name := range names {
		if c, ok := t.latest[name]; ok {
			kept[name] = c
		}
	}
	t.latest = kept
	t.queue = names
	return nil
}

func (t *totaller) count(ctx context.Context, name string) error {
	collection, err := t.store.Collection(name)
	if err != nil {
		return err
	}
	state, err := collection.State(ctx)
	if err != nil {
		return err
	}
	if t.latest[name] == nil {
		t.latest[name] = &counts{}
	}
	c := t.latest[name]
	c.messages = state.Messages
	c.pending = state.Pending

	began := time.Now()
	if c.revision == state.Revision || began.Before(c.nextScan) {
		return nil
	}
	rejects, held, err := t.scan(ctx, collection)
	c.nextScan = time.Now().Add(scanPause * time.Since(began)) // A scan that fails has cost time too.
	if err != nil {
		return err
	}
	c.rejects = rejects
	c.held = held
	c.revision = state.Revision
	return nil
}

func (t *totaller) scan(ctx context.Context, collection store.Collection) (rejects int, held map[heldKind]int, _ error) {
	for _, err := range store.EachRecord(ctx, collection, model.RejectRecord, "") {
		if err != nil {
			return 0, nil, err
		}
		rejects++
	}
	queue := review.Queue{
		Collection: collection,
		Memories:   memory.NewStore(collection, nil),
		Agent:      memory.Agent{Admin: true, Vault: true},
	}
	items, err := queue.List(ctx)
	if err != nil {
		return 0, nil, err
	}
	held = map[heldKind]int{}
	for _, item := range items {
		held[heldKind{item.Type, item.Level}]++
	}
	return rejects, held, nil
}

// total sums the latest counts, and reports whether every collection has been counted once.
func (t *totaller) total() (sum counts, complete bool) {
	sum.held = map[heldKind]int{}
	for _, c := range t.latest {
		sum.messages += c.messages
		sum.pending += c.pending
		sum.rejects += c.rejects
		for kind, n := range c.held {
			sum.held[kind] += n
		}
	}
	return sum, t.complete
}
