package sink

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/extract"
	"github.com/skein/skein/internal/pace"
)

// maxPartText is about the most text that ordinary messages bring to one transaction.
// A connector cannot size its batches by it, since small files may hold much text.
const maxPartText = 8 << 20

// costlyTurn lets the process hold the text of one costly message at a time, from
// its reading until its commit.
var costlyTurn = semaphore.NewWeighted(1)

// A reading is a message within its limits, with a result for each of its readable files.
type reading struct {
	connectors.Message
	files []extract.Result
}

// emit commits a batch, as a rule in one transaction. One with much text takes
// several: the ordinary messages go first, and then each costly one by itself. The
// cursor moves in the last, so an interruption only has the messages read again.
func (r *run) emit(ctx context.Context, batch connectors.Batch) error {
	batch.Stream.Collection = cmp.Or(batch.Stream.Collection, r.Collection)
	q := queue{unread: batch.Messages}
	for {
		part, err := q.readOrdinary(ctx)
		if err != nil {
			return err
		}
		if len(q.unread) == 0 && len(q.costly) == 0 {
			return r.write(ctx, batch, part)
		}
		if err := r.write(ctx, r.splitOff(&batch), part); err != nil {
			return err
		}
		if len(q.unread) == 0 {
			break
		}
	}
	last := len(q.costly) - 1
	for _, m := range q.costly[:last] {
		if err := r.writeCostly(ctx, r.splitOff(&batch), m); err != nil {
			return err
		}
	}
	return r.writeCostly(ctx, batch, q.costly[last])
}

// splitOff returns the batch for a transaction before the last. The first of them
// takes over the restart, which would otherwise drop the rejects of those before it.
func (r *run) splitOff(batch *connectors.Batch) connectors.Batch {
	r.mu.Lock()
	defer r.mu.Unlock()
	part := connectors.Batch{
		Stream: batch.Stream, Cursor: r.cursors[batch.Stream], Live: batch.Live, Restart: batch.Restart, Rejects: batch.Rejects,
	}
	batch.Restart = false
	batch.Rejects = nil
	return part
}

func (r *run) writeCostly(ctx context.Context, batch connectors.Batch, m connectors.Message) error {
	if err := costlyTurn.Acquire(ctx, 1); err != nil {
		return err
	}
	defer costlyTurn.Release(1)
	files, err := extract.Read(ctx, len(m.Text), readableFiles(m.Attachments))
	if err != nil {
		return err
	}
	return r.write(ctx, batch, []reading{withinWordLimit(reading{m, files})})
}

// A queue holds the messages of a batch that are not committed yet.
type queue struct {
	unread []connectors.Message
	// costly holds those that need the full budget, and those that must stay behind them.
	costly []connectors.Message
	// postponed has the message ids and provider ids of those.
	postponed map[string]bool
}

// readOrdinary takes messages from the front of the queue until they hold maxPartText,
// and returns those that are not costly.
func (q *queue) readOrdinary(ctx context.Context) ([]reading, error) {
	var text atomic.Int64
	readings := make([]*reading, len(q.unread))
	errs := make([]error, len(q.unread))
	pace.Each(ctx, len(q.unread), func(i int) {
		if i > 0 && text.Load() >= maxPartText {
			return
		}
		readings[i], errs[i] = readQuickly(ctx, q.unread[i])
		if errs[i] == nil {
			text.Add(int64(readings[i].textBytes()))
		}
	})

	var part []reading
	for i, m := range readings {
		if m == nil {
			break
		}
		q.unread = q.unread[1:]
		switch {
		case errors.Is(errs[i], extract.ErrCostly), q.followsCostly(&m.Message):
			q.postpone(m.Message)
		case errs[i] != nil:
			return nil, errs[i]
		default:
			part = append(part, *m)
		}
	}
	return part, nil
}

// followsCostly reports whether m has to wait for a postponed message, because of two
// edits of one message, or two holders of one provider id, the later wins.
func (q *queue) followsCostly(m *connectors.Message) bool {
	return q.postponed[m.ID] || q.postponed[m.Sighting.ProviderID]
}

func (q *queue) postpone(m connectors.Message) {
	if q.postponed == nil {
		q.postponed = map[string]bool{}
	}
	q.costly = append(q.costly, m)
	q.postponed[m.ID] = true
	q.postponed[m.Sighting.ProviderID] = true
	delete(q.postponed, "")
}

// readQuickly returns the message even with an error.
func readQuickly(ctx context.Context, m connectors.Message) (*reading, error) {
	if m.Export != nil { // It is restored exactly as it was stored, attachments included.
		m.Attachments = nil
		return &reading{Message: m}, nil
	}
	m = withinLimits(m)
	files, err := extract.ReadQuickly(ctx, len(m.Text), readableFiles(m.Attachments))
	return &reading{m, files}, err
}

func (m *reading) textBytes() int {
	n := len(m.Text)
	for _, f := range m.files {
		n += len(f.Text)
	}
	return n
}
