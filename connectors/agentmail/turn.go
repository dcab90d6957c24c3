package agentmail

import (
	"context"
	"fmt"
	"slices"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/connectors/internal/checkpoint"
)

// A turn is one call of SyncPart.
type turn struct {
	*Connector
	cursor
	part  connectors.Stream
	store *checkpoint.Store
	audit *audit

	restart bool
	leftOut int // mails that stay out, for the next commit to report
}

// SyncPart syncs one inbox, up to a hundred new bodies and a hundred old ones.
func (c *Connector) SyncPart(
	ctx context.Context, part connectors.Stream, cursorOf connectors.CursorFunc, emit connectors.EmitFunc,
) (connectors.Turn, error) {
	if c.lacksPod(part) {
		return connectors.Turn{}, errNoPod
	}
	t := &turn{Connector: c, part: part, store: checkpoint.New(cursorOf, emit)}
	if err := t.load(ctx); err != nil {
		return connectors.Turn{}, err
	}
	stepErr := t.takeSteps(ctx)
	if checkpoint.JSON(t.cursor) != t.store.Saved(part) || t.leftOut > 0 {
		_ = t.commit(ctx, connectors.Batch{}) // The store keeps the error.
	}
	if err := t.store.Err(); err != nil {
		return connectors.Turn{}, err
	}
	if t.audit != nil {
		c.audits.Store(part, t.audit)
	}
	return connectors.Turn{More: t.unfinished() || t.audit != nil}, stepErr
}

// load takes up where the last pass stopped. It starts again if there was none, or if earlier mail is wanted now.
func (t *turn) load(ctx context.Context) error {
	saved, err := checkpoint.LoadJSON[cursor](ctx, t.store, t.part)
	if err != nil {
		return err
	}
	waiting, _ := t.audits.LoadAndDelete(t.part)
	if t.store.Saved(t.part) == "" || t.opts.Since.Before(saved.Floor) {
		t.cursor = newCursor(t.opts.Since)
		t.restart = true
		return nil
	}
	t.cursor = saved
	t.update(t.opts.Since)
	t.audit, _ = waiting.(*audit)
	return nil
}

// takeSteps does news before backfill, except that it begins with a step that
// failed last time: under a tight rate limit the later ones would never get their
// request. A step that fails does not keep the others from being taken.
func (t *turn) takeSteps(ctx context.Context) (failure error) {
	steps := []struct {
		name string
		take func(context.Context) error
	}{
		{"list new mail", t.listNews},
		{"read label changes", t.readFeed},
		{"get new mail", t.fetchNew},
		{"list old mail", t.listOld},
		{"get old mail", t.fetchOld},
	}
	first := t.Step
	t.Step = 0
	for n := range steps {
		i := (first + uint(n)) % uint(len(steps))
		err := steps[i].take(ctx)
		if err != nil && (failure == nil || isThrottled(err)) {
			failure = fmt.Errorf("%s: %w", steps[i].name, classed(err))
			t.Step = i
		}
		if isThrottled(err) || t.store.Err() != nil || ctx.Err() != nil {
			break
		}
	}
	return failure
}

// commit emits a batch with the cursor as it stands.
func (t *turn) commit(ctx context.Context, batch connectors.Batch) error {
	batch.Stream = t.part
	batch.Cursor = checkpoint.JSON(t.cursor)
	batch.Restart = t.restart
	batch.LeftOut = t.leftOut
	t.leftOut = 0
	t.restart = false
	return t.store.Commit(ctx, batch)
}

// sift commits the labels of listed messages, and queues those that the store
// lacks. Only then may the caller move the cursor past them.
func (t *turn) sift(ctx context.Context, items []message, into *queue) error {
	var unknown []string
	batch := connectors.Batch{OnUnknown: func(s connectors.Sighting) { unknown = append(unknown, s.ProviderID) }}
	for i := range items {
		m := &items[i]
		m.Inbox = t.part.Name
		if m.ID != "" && t.admit(m, &batch) && !t.opts.tooOld(m) {
			batch.Changed = append(batch.Changed, m.sighting())
		}
	}
	if len(batch.Changed)+len(batch.Withdrawn) == 0 {
		return nil
	}
	if err := t.commit(ctx, batch); err != nil {
		return err
	}
	for _, id := range unknown {
		if !slices.Contains(t.Spent, id) && !slices.Contains(t.New, id) && !slices.Contains(t.Old, id) {
			into.add(id)
		}
	}
	return nil
}

// admit reports whether m may be stored. If not, it withdraws m or keeps it in mind.
func (t *turn) admit(m *message, batch *connectors.Batch) bool {
	switch m.standing() {
	case scanning:
		t.Scanning.add(m.ID)
	case withheld:
		batch.Withdrawn = append(batch.Withdrawn, m.sighting())
	case admitted:
		return true
	}
	return false
}
