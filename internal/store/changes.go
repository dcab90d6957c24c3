package store

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/skein/skein/internal/base/model"
)

// changesIn returns what a changeset will do to the messages and memories that r has.
// For a changeset of new messages only, it reads nothing.
func changesIn(ctx context.Context, r Reader, c *model.Changeset) ([]model.Change, error) {
	before, err := readBefore(ctx, r, c)
	if err != nil {
		return nil, err
	}
	changes := before.placed(c)
	unplaced, err := before.unplaced(ctx, r, c)
	if err != nil {
		return nil, err
	}
	return slices.Concat(changes, unplaced, memoryChanges(c)), nil
}

// memoryChanges leaves out a node that is in the changeset only to update an index.
func memoryChanges(c *model.Changeset) []model.Change {
	written := map[string]bool{}
	for _, record := range c.Records {
		if record.Kind == model.MemoryRecord {
			written[record.Key] = true
		}
	}
	var changes []model.Change
	for _, m := range c.Memories {
		if written[m.ID.String()] || m.Status != m.FormerStatus {
			changes = append(changes, model.MemoryChange(m.ID, m.Status))
		}
	}
	for _, id := range c.DropMemories {
		changes = append(changes, model.Change{Type: model.MemoryRemoved, ID: id})
	}
	wasShared := map[model.ID]bool{}
	for _, id := range c.NoLongerShared {
		wasShared[id] = true
	}
	for i, change := range changes {
		changes[i].WasShared = wasShared[change.ID]
	}
	return changes
}

// A priorState is how the messages that a changeset touches are stored before it.
type priorState struct {
	inGraph map[model.ID]*model.Message
	// held has the members of the held families that the changeset rewrites, and willBeHeld their members after it.
	held, willBeHeld map[model.ID]bool
	// families holds the new value of each such family's record, by its key.
	families map[string][]byte
}

func readBefore(ctx context.Context, r Reader, c *model.Changeset) (*priorState, error) {
	p := &priorState{willBeHeld: map[model.ID]bool{}, families: map[string][]byte{}}
	for _, record := range c.Records {
		if record.Kind == model.HeldRecord {
			p.families[record.Key] = record.Value
		}
	}
	for _, value := range p.families {
		if err := addHeldIDs(p.willBeHeld, value); err != nil {
			return nil, err
		}
	}
	var err error
	p.held, err = readHeldIDs(ctx, r, slices.Collect(maps.Keys(p.families)))
	if err != nil {
		return nil, err
	}

	ids := slices.Concat(c.DropMessages, p.heldBeforeOrAfter())
	for _, w := range c.Writes {
		if !w.New {
			ids = append(ids, w.ID)
		}
	}
	for _, m := range c.Moves {
		ids = append(ids, m.ID)
	}
	if len(ids) == 0 {
		return p, nil
	}
	rewritesText := slices.ContainsFunc(c.Writes, func(w model.Write) bool { return !w.New && w.Content != nil })
	messages, err := r.Messages(ctx, Selection{IDs: ids, Bodies: rewritesText})
	if err != nil {
		return nil, err
	}
	p.inGraph = model.ByID(messages)
	return p, nil
}

func (p *priorState) heldBeforeOrAfter() []model.ID {
	ids := slices.Collect(maps.Keys(p.held))
	return model.Distinct(slices.AppendSeq(ids, maps.Keys(p.willBeHeld)))
}

// placed returns the changes to the messages that the changeset writes or moves.
func (p *priorState) placed(c *model.Changeset) []model.Change {
	changes := make([]model.Change, 0, len(c.Writes)+len(c.Moves))
	for _, w := range c.Writes {
		was := p.inGraph[w.ID]
		if was == nil {
			changes = append(changes, model.Change{Type: model.MessageAdded, ID: w.ID, Thread: w.Thread})
			continue
		}
		if w.Content == nil && was.Placement == w.Placement && w.OnlyRelocated(&was.Details) {
			continue
		}
		if was.Thread != w.Thread {
			changes = append(changes, model.Change{Type: model.MessageMoved, ID: w.ID, Thread: w.Thread, FormerThread: was.Thread})
		}
		newText := w.Content != nil && (w.Text != was.Text || w.Subject != was.Subject)
		changes = append(changes, model.Change{
			Type: model.MessageChanged, ID: w.ID, Thread: w.Thread, NewText: newText, NewParties: model.NewParties(was, w.Message),
		})
	}
	for _, m := range c.Moves {
		was := p.inGraph[m.ID]
		switch {
		case was == nil || was.Placement == m.Placement:
		case was.Thread != m.Thread:
			changes = append(changes, model.Change{Type: model.MessageMoved, ID: m.ID, Thread: m.Thread, FormerThread: was.Thread})
		default:
			changes = append(changes, model.Change{Type: model.MessageChanged, ID: m.ID, Thread: m.Thread})
		}
	}
	return changes
}

// unplaced returns the changes to the messages that are held or gone after the changeset.
//
// A copy between stores writes a message and its family's record in separate commits, so a
// message may for a moment be both in the graph and held. It then counts as in the graph.
func (p *priorState) unplaced(ctx context.Context, r Reader, c *model.Changeset) ([]model.Change, error) {
	var untouchedFamilies []string
	for _, id := range c.DropMessages {
		if m := p.inGraph[id]; m != nil {
			family := cmp.Or(m.TwinOf, m.ID).String()
			if _, rewritten := p.families[family]; !rewritten {
				untouchedFamilies = append(untouchedFamilies, family)
			}
		}
	}
	alreadyHeld, err := readHeldIDs(ctx, r, untouchedFamilies)
	if err != nil {
		return nil, err
	}

	var changes []model.Change
	for _, id := range c.DropMessages {
		m := p.inGraph[id]
		switch {
		case m == nil:
		case p.willBeHeld[id] || alreadyHeld[id]:
			changes = append(changes, model.Departure(model.MessageHeld, m))
		default:
			changes = append(changes, model.Departure(model.MessageRemoved, m))
		}
	}
	written := make(map[model.ID]bool, len(c.Writes))
	for _, w := range c.Writes {
		written[w.ID] = true
	}
	for _, id := range p.heldBeforeOrAfter() {
		switch {
		case p.inGraph[id] != nil || written[id]:
		case !p.held[id]:
			changes = append(changes, model.Change{Type: model.MessageHeld, ID: id})
		case !p.willBeHeld[id]:
			changes = append(changes, model.Change{Type: model.MessageRemoved, ID: id})
		}
	}
	return changes, nil
}

// readHeldIDs returns the ids of the held messages in some families.
func readHeldIDs(ctx context.Context, r Reader, families []string) (map[model.ID]bool, error) {
	if len(families) == 0 {
		return nil, nil
	}
	records, err := r.Records(ctx, RecordQuery{Kind: model.HeldRecord, Keys: families})
	if err != nil {
		return nil, err
	}
	ids := map[model.ID]bool{}
	for _, record := range records {
		if err := addHeldIDs(ids, record.Value); err != nil {
			return nil, err
		}
	}
	return ids, nil
}

// addHeldIDs adds to ids the messages in the value of a held family's record, which is nil if that is deleted.
func addHeldIDs(ids map[model.ID]bool, value []byte) error {
	if value == nil {
		return nil
	}
	var family []struct{ ID model.ID }
	if err := json.Unmarshal(value, &family); err != nil {
		return fmt.Errorf("read a record of held messages: %w", err)
	}
	for _, m := range family {
		ids[m.ID] = true
	}
	return nil
}
