package transfer

import (
	"context"
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/store"
)

// copyMemories makes the target's memories what they are in the source, a page at a time.
// The target derives their statuses itself.
func (c *copier) copyMemories(ctx context.Context) error {
	for ours, err := range memory.Pages(ctx, c.to) {
		if err != nil {
			return err
		}
		if err := c.dropStrayMemories(ctx, memory.IDsOf(ours)); err != nil {
			return err
		}
	}
	for theirs, err := range memory.Pages(ctx, c.from) {
		if err != nil {
			return err
		}
		if err := c.copyChangedMemories(ctx, theirs); err != nil {
			return err
		}
	}
	return nil
}

// copyMemoriesAgain is [copier.copyMemories] for the memories among some ids.
func (c *copier) copyMemoriesAgain(ctx context.Context, ids []model.ID) error {
	ours, err := memory.Read(ctx, c.to, ids)
	if err != nil {
		return err
	}
	if err := c.dropStrayMemories(ctx, memory.IDsOf(ours)); err != nil {
		return err
	}
	theirs, err := memory.Read(ctx, c.from, ids)
	if err != nil || len(theirs) == 0 {
		return err
	}
	return c.copyChangedMemories(ctx, theirs)
}

// dropStrayMemories removes those of the target's memories that the source no longer has.
func (c *copier) dropStrayMemories(ctx context.Context, ids []model.ID) error {
	theirs, err := memoriesByID(ctx, c.from, ids)
	if err != nil {
		return err
	}
	stray := slices.DeleteFunc(ids, func(id model.ID) bool {
		_, kept := theirs[id]
		return kept
	})
	return c.replaceMemories(ctx, nil, stray)
}

// copyChangedMemories writes those of the source's memories that differ in the target, and the vectors that it lacks.
func (c *copier) copyChangedMemories(ctx context.Context, theirs []memory.Record) error {
	ours, err := memoriesByID(ctx, c.to, memory.IDsOf(theirs))
	if err != nil {
		return err
	}
	changed := slices.DeleteFunc(slices.Clone(theirs), func(r memory.Record) bool { return r.Equal(ours[r.ID()]) })
	// A memory that came before its source message would have no edge to it. Both were written after
	// the entry of the audit log that the copy has reached, so following the log brings them in order.
	late, err := c.messagesToCome(ctx, sourceMessages(changed))
	if err != nil {
		return err
	}
	changed = slices.DeleteFunc(changed, func(r memory.Record) bool {
		return slices.ContainsFunc(r.Sources(memory.FromMessage), func(id model.ID) bool { return late[id] != nil })
	})
	if err := c.replaceMemories(ctx, changed, nil); err != nil {
		return err
	}
	return c.copyMemoryVectors(ctx, theirs)
}

// messagesToCome returns those of the messages that the source's graph has, and the target's lacks.
func (c *copier) messagesToCome(ctx context.Context, ids []model.ID) (map[model.ID]*model.Message, error) {
	ours, err := c.to.Messages(ctx, store.Selection{IDs: ids})
	if err != nil {
		return nil, err
	}
	copied := model.ByID(ours)
	missing := slices.DeleteFunc(ids, func(id model.ID) bool { return copied[id] != nil })
	theirs, err := c.from.Messages(ctx, store.Selection{IDs: missing})
	if err != nil {
		return nil, err
	}
	return model.ByID(theirs), nil
}

func (c *copier) replaceMemories(ctx context.Context, records []memory.Record, removed []model.ID) error {
	if len(records)+len(removed) == 0 {
		return nil
	}
	err := c.to.Update(ctx, func(ctx context.Context, r store.Reader) (*model.Changeset, error) {
		edit := memory.BeginEdit(ctx, r)
		edit.Replace(records, removed)
		changes := &model.Changeset{}
		_, err := edit.Plan(changes)
		return changes, err
	})
	if err != nil {
		return err
	}
	c.Memories += len(records)
	c.Removed.Memories += len(removed)
	return nil
}

// copyMemoryVectors gives the target those that it lacks for some of the source's memories.
func (p *pair) copyMemoryVectors(ctx context.Context, records []memory.Record) error {
	state, err := p.to.State(ctx)
	if err != nil || state.PendingMemories == 0 {
		return err
	}
	if state.Embedding.Model == "" { // The source may have got its model since the transfer began.
		if err := p.takeModel(ctx, false); err != nil {
			return err
		}
	}
	chunks := make([]model.ID, len(records))
	for i, r := range records {
		chunks[i] = r.Chunk()
	}
	return p.copyVectorsOf(ctx, chunks)
}

func memoriesByID(ctx context.Context, r store.Reader, ids []model.ID) (map[model.ID]memory.Record, error) {
	records, err := memory.Read(ctx, r, ids)
	if err != nil {
		return nil, err
	}
	byID := make(map[model.ID]memory.Record, len(records))
	for _, record := range records {
		byID[record.ID()] = record
	}
	return byID, nil
}

// sourceMessages returns the messages that some memories rest on, each once.
func sourceMessages(records []memory.Record) []model.ID {
	var ids []model.ID
	for _, r := range records {
		ids = append(ids, r.Sources(memory.FromMessage)...)
	}
	return model.Distinct(ids)
}
