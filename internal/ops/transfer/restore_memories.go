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
	theirs, err := valuesOf(ctx, r.from, allMemories)
	if err != nil {
		return err
	}
	nodes, err := memory.Nodes(theirs)
	r.awaited = map[model.ID]bool{}
	for _, id := range messagesUnder(nodes, theirs) {
		r.awaited[id] = false
	}
	return err
}

// messagesUnder returns those of the nodes' sources that are none of the memories.
func messagesUnder(nodes map[string]model.MemoryNode, memories values) (ids []model.ID) {
	for _, n := range nodes {
		ids = append(ids, n.DerivedFrom...)
	}
	return slices.DeleteFunc(model.Distinct(ids), func(id model.ID) bool { return memories[id.String()] != nil })
}

func (r *restoration) restoreMemories(ctx context.Context) error {
	theirs, err := valuesOf(ctx, r.from, allMemories)
	if err != nil || len(theirs) == 0 {
		return err
	}
	var written, lacked int
	err = r.update(ctx, func(ctx context.Context, ours store.Reader) (changes *model.Changeset, _ error) {
		stored, err := valuesOf(ctx, ours, allMemories)
		if err != nil {
			return nil, err
		}
		both := maps.Clone(theirs)
		maps.Copy(both, stored)
		lacked = len(both) - len(stored)
		if lacked > 0 {
			if err := r.forgetAmong(ctx, ours, both, stored); err != nil {
				return nil, err
			}
		}
		changes, written, err = planMemories(ctx, ours, stored, both)
		return changes, err
	})
	r.Memories, r.Forgotten = written, r.Forgotten+lacked-written
	return err
}

// forgetAmong gives the memories that are not stored the fate that they would have had in the target.
func (r *restoration) forgetAmong(ctx context.Context, ours store.Reader, memories, stored values) error {
	incoming, err := memory.Nodes(memories)
	if err != nil {
		return err
	}
	maps.DeleteFunc(incoming, func(key string, _ model.MemoryNode) bool { return stored[key] != nil })
	held, gone, err := r.locate(ctx, ours, messagesUnder(incoming, memories))
	if err != nil {
		return err
	}
	for _, m := range incoming {
		if m.Observed.Before(r.history.Collection) || r.history.Memories[m.ID] {
			gone = append(gone, m.ID)
		}
	}
	changed, err := memory.Rewrite(memories, func(edit *memory.Edit) {
		edit.SetHeld(held)
		edit.Forget(gone)
	})
	for key, value := range changed {
		switch {
		case stored[key] != nil:
		case value == nil:
			delete(memories, key)
		default:
			memories[key] = value
		}
	}
	return err
}

// locate says of some messages whether the target holds each or has it in the graph, and returns the rest.
func (r *restoration) locate(ctx context.Context, ours store.Reader, ids []model.ID) (held map[model.ID]bool, gone []model.ID, _ error) {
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
