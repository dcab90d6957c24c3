package transfer

import (
	"context"
	"maps"
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/heldstore"
	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/store"
)

// noteSources notes the messages that the backup's memories rest on.
func (r *restoration) noteSources(ctx context.Context) error {
	r.awaited = map[model.ID]bool{}
	for page, err := range memory.Pages(ctx, r.from) {
		if err != nil {
			return err
		}
		for _, id := range sourceMessages(page) {
			r.awaited[id] = false
		}
	}
	return nil
}

// restoreMemories gives the target the memories that it lacks, with their vectors, a page at a time.
func (r *restoration) restoreMemories(ctx context.Context) error {
	// restored says of each memory that the target lacked whether it was let in.
	restored := map[model.ID]bool{}
	for page, err := range memory.Pages(ctx, r.from) {
		if err != nil {
			return err
		}
		var outcome map[model.ID]bool
		err = r.update(ctx, func(ctx context.Context, ours store.Reader) (changes *model.Changeset, err error) {
			changes, outcome, err = r.planMemories(ctx, ours, page)
			return changes, err
		})
		if err != nil {
			return err
		}
		maps.Copy(restored, outcome)
		if err := r.copyMemoryVectors(ctx, page); err != nil {
			return err
		}
	}
	for _, letIn := range restored {
		if letIn {
			r.Memories++
		} else {
			r.Forgotten++
		}
	}
	return nil
}

// planMemories adds the memories that the target lacks, and gives them the fate that they would
// have had there. It says of each whether it is let in.
func (r *restoration) planMemories(
	ctx context.Context, ours store.Reader, page []memory.Record,
) (*model.Changeset, map[model.ID]bool, error) {
	edit := memory.BeginEdit(ctx, ours)
	added, err := r.addWithSources(ctx, edit, page)
	if err != nil {
		return nil, nil, err
	}
	held, gone, err := r.locate(ctx, ours, sourceMessages(added))
	if err != nil {
		return nil, nil, err
	}
	letIn := map[model.ID]bool{}
	for _, m := range added {
		letIn[m.ID()] = false
		if m.Observed().Before(r.history.Collection) || r.history.Memories[m.ID()] {
			gone = append(gone, m.ID())
		}
	}
	edit.SetHeld(held)
	edit.Forget(gone)
	changes := &model.Changeset{}
	if _, err := edit.Plan(changes); err != nil {
		return nil, nil, err
	}
	for _, node := range changes.Memories {
		if _, lacked := letIn[node.ID]; lacked {
			letIn[node.ID] = true
		}
	}
	return changes, letIn, nil
}

// addWithSources adds the records that the target lacks, and returns them. A memory shares the
// fate of those that it rests on, so they come along from whichever page they are in.
func (r *restoration) addWithSources(ctx context.Context, edit *memory.Edit, records []memory.Record) ([]memory.Record, error) {
	var added []memory.Record
	for len(records) > 0 {
		lacked := edit.Add(records)
		var sources []model.ID
		for _, m := range records {
			if slices.Contains(lacked, m.ID()) {
				added = append(added, m)
				sources = append(sources, m.Sources(memory.FromMemory)...)
			}
		}
		var err error
		records, err = memory.Read(ctx, r.from, sources)
		if err != nil {
			return nil, err
		}
	}
	return added, nil
}

// locate says of some messages whether the target holds each or has it in the graph, and returns the rest.
func (r *restoration) locate(
	ctx context.Context, ours store.Reader, ids []model.ID,
) (held map[model.ID]bool, gone []model.ID, _ error) {
	inGraph, err := ours.Messages(ctx, store.Selection{IDs: ids})
	if err != nil {
		return nil, nil, err
	}
	held = map[model.ID]bool{}
	for _, m := range inGraph {
		held[m.ID] = false
	}
	if len(held) < len(ids) {
		for m, err := range heldstore.All(ctx, ours) {
			if err != nil {
				return nil, nil, err
			}
			held[m.ID] = true
		}
	}
	return held, slices.DeleteFunc(ids, func(id model.ID) bool {
		_, found := held[id]
		return found || r.awaited[id]
	}), nil
}
