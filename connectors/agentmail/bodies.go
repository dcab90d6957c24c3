package agentmail

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/skein/skein/connectors"
)

// parallelFetches is how many bodies of one inbox are asked for at once.
const parallelFetches = 4

func (t *turn) fetchNew(ctx context.Context) error {
	return t.fetchQueued(ctx, &t.New, connectors.Batch{Live: true})
}

func (t *turn) fetchOld(ctx context.Context) error {
	return t.fetchQueued(ctx, &t.Old, connectors.Batch{})
}

// fetchQueued commits what it can get of the queue's first messages. One that
// fails goes to the back, so that it cannot hold up the others. If only an attachment
// failed, the rest of it is committed meanwhile.
func (t *turn) fetchQueued(ctx context.Context, q *queue, batch connectors.Batch) (failure error) {
	for _, got := range t.messages(ctx, t.part.Name, (*q)[:min(len(*q), pageSize)]) {
		q.remove(got.id)
		switch {
		case isUnreadable(got.err):
			batch.Rejects = append(batch.Rejects, connectors.Reject{Place: t.part.Name + "/" + got.id, Cause: got.err.Error()})
			t.spend(got.id)
		case got.err != nil:
			q.add(got.id)
			if failure == nil || isThrottled(got.err) {
				failure = fmt.Errorf("%q: %w", got.id, got.err)
			}
		}
		if got.message != nil && t.admit(got.message, &batch) {
			m := got.message.read()
			batch.Messages = append(batch.Messages, m)
			if m.Partial {
				t.spend(got.id)
			}
		}
	}
	if len(batch.Messages)+len(batch.Withdrawn)+len(batch.Rejects) > 0 {
		if err := t.commit(ctx, batch); err != nil {
			return err
		}
	}
	return failure
}

func (t *turn) spend(id string) {
	t.Spent.add(id)
	t.Spent = t.Spent[max(0, len(t.Spent)-maxSpent):]
}

type fetched struct {
	id      string
	message *message
	err     error
}

// messages stops asking at the first failure that is not one message's own, or at
// batchBytes, and returns a result for each id that it did ask for.
func (c *Connector) messages(ctx context.Context, inbox string, ids []string) []fetched {
	var (
		results = make([]fetched, len(ids))
		failed  atomic.Bool
		held    atomic.Int64
		group   errgroup.Group
	)
	group.SetLimit(parallelFetches)
	for i, id := range ids {
		group.Go(func() error {
			if !failed.Load() && held.Load() < batchBytes {
				m, err := c.wholeMessage(ctx, inbox, id)
				results[i] = fetched{id, m, err}
				held.Add(m.downloaded())
				failed.CompareAndSwap(false, err != nil && !isUnreadable(err))
			}
			return nil
		})
	}
	_ = group.Wait() // The errors are in the results.
	return slices.DeleteFunc(results, func(r fetched) bool { return r.id == "" })
}
