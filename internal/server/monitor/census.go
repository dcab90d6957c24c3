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
	// censusBudget is the time after which a scrape leaves further collections to the next.
	censusBudget = 500 * time.Millisecond
	// restFactor keeps a busy collection's recounts to about a hundredth of the time.
	restFactor = 100
)

// A census counts what the collections hold. It goes round them for a bounded time
// and resumes where it stopped, so a large store makes the counts older, not a scrape slower.
type census struct {
	store   *store.Handle
	budget  time.Duration
	tallies map[string]*tally
	// queue holds the collections that this round has yet to visit.
	queue []string
	// whole is set by the end of the first round. Before that, a sum would be too low.
	whole bool
}

// A tally is what one collection held at its last visit.
type tally struct {
	messages, pending, rejects int
	held                       map[hold]int

	// revision is that of rejects and held, which take a scan, and not before rested.
	revision int64
	rested   time.Time
}

type hold struct {
	what  string
	level model.Level
}

// advance visits at least one collection, and at most the rest of a round.
func (c *census) advance(ctx context.Context) (err error) {
	if len(c.queue) == 0 {
		if c.queue, err = c.store.Collections(ctx); err != nil {
			return err
		}
	}
	for end := time.Now().Add(c.budget); len(c.queue) > 0; {
		name := c.queue[0]
		c.queue = c.queue[1:] // One that fails does not hold up the others.
		if err := c.visit(ctx, name); err != nil {
			return err
		}
		if !time.Now().Before(end) {
			break
		}
	}
	c.whole = c.whole || len(c.queue) == 0
	return nil
}

func (c *census) visit(ctx context.Context, name string) error {
	collection, err := c.store.Collection(name)
	if err != nil {
		return err
	}
	state, err := collection.State(ctx)
	if err != nil {
		return err
	}
	if c.tallies[name] == nil {
		c.tallies[name] = &tally{}
	}
	t := c.tallies[name]
	began := time.Now()
	t.messages = state.Messages
	t.pending = state.Pending
	if t.revision == state.Revision || began.Before(t.rested) {
		return nil
	}
	rejects, held, err := c.scan(ctx, collection)
	if err == nil {
		t.rejects = rejects
		t.held = held
		t.revision = state.Revision
	}
	t.rested = time.Now().Add(restFactor * time.Since(began))
	return err
}

func (c *census) scan(ctx context.Context, collection store.Collection) (rejects int, held map[hold]int, _ error) {
	for _, err := range store.EachRecord(ctx, collection, model.RejectRecord, "") {
		if err != nil {
			return 0, nil, err
		}
		rejects++
	}
	desk := review.Queue{Collection: collection, Memories: memory.NewStore(c.store, collection, nil), Agent: memory.Agent{Admin: true, Vault: true}}
	items, err := desk.List(ctx)
	held = map[hold]int{}
	for _, item := range items {
		held[hold{item.Type, item.Level}]++
	}
	return rejects, held, err
}

func (c *census) total() (sum tally, whole bool) {
	sum.held = map[hold]int{}
	for _, t := range c.tallies {
		sum.messages += t.messages
		sum.pending += t.pending
		sum.rejects += t.rejects
		for kind, n := range t.held {
			sum.held[kind] += n
		}
	}
	return sum, c.whole
}
