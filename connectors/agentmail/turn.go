package agentmail

import (
	"context"
	"fmt"
	"slices"

	"github.com/skein/skein/connectors"
)

// A turn is one call of SyncPart.
type turn struct {
	*Connector
	cursor
	part  connectors.Stream
	emit  connectors.EmitFunc
	audit *audit

	saved     string // the cursor as it was last committed
	restart   bool
	leftOut   int // mails that stay out, for the next commit to report
	commitErr error
}

// SyncPart syncs one inbox, up to a hundred new bodies and a hundred old ones.
func (c *Connector) SyncPart(ctx context.Context, part connectors.Stream, cursor connectors.CursorFunc, emit connectors.EmitFunc) (connectors.Turn, error) {
	if c.lacksPod(part) {
		return connectors.Turn{}, errNoPod
	}
	saved, err := cursor(ctx, part)
	if err != nil {
		return connectors.Turn{}, err
	}
	t := &turn{Connector: c, part: part, emit: emit, saved: saved}
	t.cursor, t.restart = parseCursor(saved, c.opts.Since)
	if waiting, ok := c.audits.LoadAndDelete(part); ok && !t.restart {
		t.audit = waiting.(*audit)
	}

	err = t.takeSteps(ctx)
	if t.commitErr == nil && (t.String() != t.saved || t.leftOut > 0) {
		_ = t.commit(ctx, connectors.Batch{}) // It sets commitErr.
	}
	if t.commitErr != nil {
		return connectors.Turn{}, t.commitErr
	}
	if t.audit != nil {
		c.audits.Store(part, t.audit)
	}
	return connectors.Turn{More: t.unfinished() || t.audit != nil}, err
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
		i := (first + n) % len(steps)
		err := steps[i].take(ctx)
		if err != nil && (failure == nil || isThrottled(err)) {
			failure = fmt.Errorf("%s: %w", steps[i].name, classed(err))
			t.Step = i
		}
		if isThrottled(err) || t.commitErr != nil || ctx.Err() != nil {
			break
		}
	}
	return failure
}

// commit emits a batch with the cursor as it stands.
func (t *turn) commit(ctx context.Context, batch connectors.Batch) error {
	batch.Stream = t.part
	batch.Cursor = t.String()
	batch.Restart = t.restart
	batch.LeftOut = t.leftOut
	t.leftOut = 0
	if t.commitErr = ctx.Err(); t.commitErr == nil {
		t.commitErr = t.emit(ctx, batch)
	}
	t.saved = batch.Cursor
	t.restart = false
	return t.commitErr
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
