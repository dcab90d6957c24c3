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

func (p *pass) fetchNew(ctx context.Context) error {
	return p.fetchQueued(ctx, &p.New, connectors.Batch{Live: true})
}

func (p *pass) fetchOld(ctx context.Context) error {
	return p.fetchQueued(ctx, &p.Old, connectors.Batch{})
}

// fetchQueued commits what it can get of the queue's first messages. One that
// fails goes to the back, so that it cannot block the others. If only an attachment
// failed, the rest of it is committed meanwhile.
func (p *pass) fetchQueued(ctx context.Context, q *queue, batch connectors.Batch) (failure error) {
	for _, got := range p.messages(ctx, p.part.Name, (*q)[:min(len(*q), pageSize)]) {
		q.remove(got.id)
		switch {
		case isUnreadable(got.err):
			batch.Rejects = append(batch.Rejects, connectors.Reject{Place: p.part.Name + "/" + got.id, Cause: got.err.Error()})
			p.markIncomplete(got.id)
		case got.err != nil:
			q.add(got.id)
			if failure == nil || isThrottled(got.err) {
				failure = fmt.Errorf("%q: %w", got.id, got.err)
			}
		}
		if got.message != nil && p.admit(got.message, &batch) {
			m := got.message.read()
			batch.Messages = append(batch.Messages, m)
			if m.Partial {
				p.markIncomplete(got.id)
			}
		}
	}
	if len(batch.Messages)+len(batch.Withdrawn)+len(batch.Rejects) > 0 {
		if err := p.commit(ctx, batch); err != nil {
			return err
		}
	}
	return failure
}

func (p *pass) markIncomplete(id string) {
	p.Incomplete.add(id)
	p.Incomplete = p.Incomplete[max(0, len(p.Incomplete)-maxIncomplete):]
}

type fetched struct {
	id      string
	message *message
	err     error
}

// messages fetches several mails at once, and returns a result for each that it asked for. It stops
// asking after batchBytes of attachments, or after a failure that is not due to one message.
func (c *Connector) messages(ctx context.Context, inbox string, ids []string) []fetched {
	var (
		results = make([]fetched, len(ids))
		failed  atomic.Bool
		size    atomic.Int64 // of the attachments so far
		group   errgroup.Group
	)
	group.SetLimit(parallelFetches)
	for i, id := range ids {
		group.Go(func() error {
			if !failed.Load() && size.Load() < batchBytes {
				m, err := c.wholeMessage(ctx, inbox, id)
				results[i] = fetched{id, m, err}
				size.Add(m.downloaded())
				if err != nil && !isUnreadable(err) {
					failed.Store(true)
				}
			}
			return nil
		})
	}
	_ = group.Wait() // The errors are in the results.
	return slices.DeleteFunc(results, func(r fetched) bool { return r.id == "" })
}
