package agentmail

import (
	"context"
	"fmt"
	"slices"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/connectors/internal/checkpoint"
)

// A pass is one call of SyncPart.
type pass struct {
	*Connector
	cursor
	part           connectors.Stream
	cursors        *checkpoint.Tracker
	reconciliation *reconciliation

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
	p := &pass{Connector: c, part: part, cursors: checkpoint.New(cursorOf, emit)}
	if err := p.load(ctx); err != nil {
		return connectors.Turn{}, err
	}
	stepErr := p.takeSteps(ctx)
	if checkpoint.JSON(p.cursor) != p.cursors.Saved(part) || p.leftOut > 0 {
		_ = p.commit(ctx, connectors.Batch{}) // The store keeps the error.
	}
	if err := p.cursors.Err(); err != nil {
		return connectors.Turn{}, err
	}
	if p.reconciliation != nil {
		c.reconciliations.Store(part, p.reconciliation)
	}
	return connectors.Turn{More: p.unfinished() || p.reconciliation != nil}, stepErr
}

// load takes up where the last pass stopped. It starts again if there was none, or if earlier mail is wanted now.
func (p *pass) load(ctx context.Context) error {
	saved, err := checkpoint.LoadJSON[cursor](ctx, p.cursors, p.part)
	if err != nil {
		return err
	}
	waiting, _ := p.reconciliations.LoadAndDelete(p.part)
	if p.cursors.Saved(p.part) == "" || p.opts.Since.Before(saved.Since) {
		p.cursor = newCursor(p.opts.Since)
		p.restart = true
		return nil
	}
	p.cursor = saved
	p.update(p.opts.Since)
	p.reconciliation, _ = waiting.(*reconciliation)
	return nil
}

// takeSteps syncs new mail before old, and goes on after a step that fails. It begins with the step
// that failed last time, since under a tight rate limit the later steps would never get a request.
func (p *pass) takeSteps(ctx context.Context) (failure error) {
	steps := []struct {
		name string
		take func(context.Context) error
	}{
		{"list new mail", p.listNew},
		{"read label changes", p.readFeed},
		{"get new mail", p.fetchNew},
		{"list old mail", p.listOld},
		{"get old mail", p.fetchOld},
	}
	first := p.Step
	p.Step = 0
	for n := range steps {
		i := (first + uint(n)) % uint(len(steps))
		err := steps[i].take(ctx)
		if err != nil && (failure == nil || isThrottled(err)) {
			failure = fmt.Errorf("%s: %w", steps[i].name, classify(err))
			p.Step = i
		}
		if isThrottled(err) || p.cursors.Err() != nil || ctx.Err() != nil {
			break
		}
	}
	return failure
}

// commit emits a batch with the cursor as it stands.
func (p *pass) commit(ctx context.Context, batch connectors.Batch) error {
	batch.Stream = p.part
	batch.Account = p.part.Name // An inbox's id is its address.
	batch.Cursor = checkpoint.JSON(p.cursor)
	batch.Restart = p.restart
	batch.LeftOut = p.leftOut
	p.leftOut = 0
	p.restart = false
	return p.cursors.Commit(ctx, batch)
}

// commitListed commits the labels of listed messages, and queues those that the store
// lacks. Only then may the caller move the cursor past them.
func (p *pass) commitListed(ctx context.Context, items []message, into *queue) error {
	var unknown []string
	batch := connectors.Batch{OnUnknown: func(s connectors.Sighting) { unknown = append(unknown, s.ProviderID) }}
	for i := range items {
		m := &items[i]
		m.Inbox = p.part.Name
		if m.ID != "" && p.admit(m, &batch) && !p.opts.tooOld(m) {
			batch.Changed = append(batch.Changed, m.sighting())
		}
	}
	if len(batch.Changed)+len(batch.Withdrawn) == 0 {
		return nil
	}
	if err := p.commit(ctx, batch); err != nil {
		return err
	}
	for _, id := range unknown {
		if !slices.Contains(p.Incomplete, id) && !slices.Contains(p.New, id) && !slices.Contains(p.Old, id) {
			into.add(id)
		}
	}
	return nil
}

// admit reports whether m may be stored. If not, it withdraws m, or queues it until its scan has ended.
func (p *pass) admit(m *message, batch *connectors.Batch) bool {
	switch m.status() {
	case scanning:
		p.Scanning.add(m.ID)
	case withheld:
		batch.Withdrawn = append(batch.Withdrawn, m.sighting())
	case admitted:
		return true
	}
	return false
}
