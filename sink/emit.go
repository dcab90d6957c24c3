package sink

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/base/parallel"
	"github.com/skein/skein/internal/text/filetext"
)

// maxPortionText is about the most text that ordinary messages bring to one transaction.
// A connector cannot size its batches by it, since small files may hold much text.
const maxPortionText = 8 << 20

// costlySlot lets the process hold the text of one costly message at a time, from
// its reading until its commit.
var costlySlot = semaphore.NewWeighted(1)

// An incoming message is one from a connector, cut to the limits, with the text of each of its readable files.
type incoming struct {
	connectors.Message
	files []filetext.Result
	// costly says that the files need more than a quick reading allows, and are not read yet.
	costly bool
}

// emit commits a batch, as a rule in one transaction. One with more text than memory
// should hold is committed in portions, in order, as if the connector had sent smaller
// batches. The cursor moves with the last, so an interruption only has it read again.
func (r *run) emit(ctx context.Context, batch connectors.Batch) error {
	batch.Stream.Collection = cmp.Or(batch.Stream.Collection, r.Collection)
	q := queue{unread: batch.Messages}
	for {
		portion, err := q.nextPortion(ctx)
		if err != nil {
			return err
		}
		if q.isEmpty() {
			return r.writePortion(ctx, batch, portion)
		}
		if err := r.writePortion(ctx, r.splitOff(&batch, portion), portion); err != nil {
			return err
		}
	}
}

// splitOff takes from a batch what goes with a portion before the last. All else, such
// as deletions and listings, stays for the last, since it applies after the messages.
func (r *run) splitOff(batch *connectors.Batch, portion []incoming) connectors.Batch {
	early := connectors.Batch{Stream: batch.Stream, Cursor: r.lastCursor(batch.Stream), Live: batch.Live}

	// A restart in a later portion would drop the rejects of those before it.
	early.Restart = batch.Restart
	early.Rejects = batch.Rejects
	batch.Restart = false
	batch.Rejects = nil

	// A mail may be in the batch both as junk and as an ordinary copy. Its exclusion must
	// go with that copy, or it would hold the stored mail.
	var later []connectors.Exclusion
	for _, e := range batch.Excluded {
		if slices.ContainsFunc(portion, func(m incoming) bool { return m.ID == e.ID }) {
			early.Excluded = append(early.Excluded, e)
		} else {
			later = append(later, e)
		}
	}
	batch.Excluded = later
	return early
}

// writePortion commits ordinary messages, or reads and commits a costly one.
func (r *run) writePortion(ctx context.Context, batch connectors.Batch, portion []incoming) error {
	if len(portion) == 0 || !portion[0].costly {
		return r.write(ctx, batch, portion)
	}
	if err := costlySlot.Acquire(ctx, 1); err != nil {
		return err
	}
	defer costlySlot.Release(1)
	m := portion[0].Message
	files, err := filetext.Read(ctx, len(m.Text), readableFiles(m.Attachments))
	if err != nil {
		return err
	}
	return r.write(ctx, batch, []incoming{withinWordLimit(incoming{Message: m, files: files})})
}

// A queue holds the messages of a batch that are not committed yet: those that have
// been read, and behind them the others.
type queue struct {
	read   []incoming
	unread []connectors.Message
}

func (q *queue) isEmpty() bool { return len(q.read) == 0 && len(q.unread) == 0 }

// nextPortion takes the messages for one transaction: a costly one, or the ordinary ones up to the next.
func (q *queue) nextPortion(ctx context.Context) ([]incoming, error) {
	if len(q.read) == 0 {
		if err := q.readAhead(ctx); err != nil {
			return nil, err
		}
	}
	n := slices.IndexFunc(q.read, func(m incoming) bool { return m.costly })
	switch n {
	case -1:
		n = len(q.read)
	case 0:
		n = 1
	}
	portion := q.read[:n]
	q.read = q.read[n:]
	return portion, nil
}

// readAhead reads messages from the front of the queue until they hold maxPortionText.
func (q *queue) readAhead(ctx context.Context) error {
	var text atomic.Int64
	results := make([]*incoming, len(q.unread))
	errs := make([]error, len(q.unread))
	parallel.Each(ctx, len(q.unread), func(i int) {
		if i > 0 && text.Load() >= maxPortionText {
			return
		}
		results[i], errs[i] = readQuickly(ctx, q.unread[i])
		if errs[i] == nil {
			text.Add(int64(results[i].textBytes()))
		}
	})
	if err := cmp.Or(errs...); err != nil {
		return err
	}
	q.read = nil
	for _, m := range results {
		if m == nil {
			break
		}
		q.read = append(q.read, *m)
	}
	q.unread = q.unread[len(q.read):]
	return nil
}

// readQuickly reads a message's files within the small budget, or else marks it as costly.
func readQuickly(ctx context.Context, m connectors.Message) (*incoming, error) {
	if m.Export != nil { // It is restored exactly as it was stored, attachments included.
		m.Attachments = nil
		return &incoming{Message: m}, nil
	}
	m = withinLimits(m)
	files, err := filetext.ReadQuickly(ctx, len(m.Text), readableFiles(m.Attachments))
	if errors.Is(err, filetext.ErrCostly) {
		return &incoming{Message: m, costly: true}, nil
	}
	if err != nil {
		return nil, err
	}
	return &incoming{Message: m, files: files}, nil
}

func (m *incoming) textBytes() int {
	n := len(m.Text)
	for _, f := range m.files {
		n += len(f.Text)
	}
	return n
}
