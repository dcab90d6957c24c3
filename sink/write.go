package sink

import (
	"context"
	"fmt"
	"time"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/parallel"
	"github.com/skein/skein/internal/domain/gate"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/audit"
)

// write commits a batch, with the given messages in place of its own.
func (r *run) write(ctx context.Context, batch connectors.Batch, messages []incoming) error {
	collection, err := r.store.Collection(batch.Stream.Collection)
	if err != nil {
		return connectors.Permanent(err)
	}
	policy, err := gate.Load(ctx, collection)
	if err != nil {
		return fmt.Errorf("commit: %w", err)
	}
	c := r.prepare(ctx, &batch, messages, policy)

	if batch.Survey != nil {
		if err := r.applySurvey(ctx, collection, batch.Survey); err != nil {
			return fmt.Errorf("look for documents that are gone: %w", err)
		}
	}
	hasMemories := len(c.imported.Memories) > 0
	if hasMemories {
		c.cursorAfter = c.cursorBefore // The cursor moves with the batch's last transaction.
	}
	if err := r.writeMessages(ctx, collection, c); err != nil {
		return fmt.Errorf("commit: %w", err)
	}
	if hasMemories {
		c.cursorAfter = batch.Cursor
		summary, err := r.writeMemories(ctx, collection, c)
		if err != nil {
			return fmt.Errorf("commit the memories: %w", err)
		}
		r.count(summary)
	}
	r.noteCursor(batch.Stream, batch.Cursor)
	return nil
}

// writeMessages commits all of a batch but an export's memories, in one transaction.
func (r *run) writeMessages(ctx context.Context, collection store.Collection, c *commit) error {
	var result outcome
	began := time.Now()
	err := r.update(ctx, collection, func(ctx context.Context, reader store.Reader, changes *model.Changeset) error {
		resolved, err := c.withChatIDs(ctx, reader, changes)
		if err != nil {
			return err
		}
		result, err = resolved.plan(ctx, reader, changes)
		return err
	})
	if err != nil {
		return err
	}
	r.count(result.Summary)
	if !c.Live {
		parallel.Rest(ctx, time.Since(began))
	}
	if c.OnUnknown != nil {
		for _, i := range result.unknown {
			c.OnUnknown(c.Changed[i])
		}
	}
	return nil
}

// update commits what plan adds to a changeset, with the run's entry in the audit log.
func (r *run) update(
	ctx context.Context, c store.Collection, plan func(context.Context, store.Reader, *model.Changeset) error,
) error {
	return c.Update(ctx, func(ctx context.Context, reader store.Reader) (*model.Changeset, error) {
		changes := &model.Changeset{}
		if err := plan(ctx, reader, changes); err != nil {
			return nil, err
		}
		entry := audit.Entry{Actor: audit.Actor{By: r.Writer, Trace: r.Trace}, Action: "write", Source: r.Name, Run: r.Run}
		if err := audit.Append(ctx, reader, changes, entry); err != nil {
			return nil, err
		}
		return changes, nil
	})
}
