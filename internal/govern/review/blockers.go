package review

import (
	"context"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/domain/memory"
)

// Blockers returns, for each of the memories, the held messages and memories that it rests
// on. Those have to be released first: releasing the memory alone does not free it.
func (q Queue) Blockers(ctx context.Context, memories []model.ID) (map[model.ID][]Item, error) {
	blockers := map[model.ID][]Item{}
	if len(memories) == 0 {
		return blockers, nil
	}
	items, err := q.List(ctx)
	if err != nil {
		return nil, err
	}
	held := map[model.ID]Item{}
	for _, item := range items {
		// A memory in conflict with another still counts as a source.
		if item.ConflictsWith == model.None {
			held[item.ID] = item
		}
	}
	for _, id := range memories {
		if held[id].Type != memory.FromMemory {
			continue
		}
		hops, err := q.Memories.Why(ctx, q.Agent, id.String(), nil)
		if usererr.Is(err, usererr.NotFound) {
			continue // It was forgotten after the listing.
		}
		if err != nil {
			return nil, err
		}
		blockers[id] = rootCauses(hops[1:], held)
	}
	return blockers, nil
}

// blockerIDs returns the id of each blocker of the memories once.
func (q Queue) blockerIDs(ctx context.Context, memories []model.ID) ([]model.ID, error) {
	blockers, err := q.Blockers(ctx, memories)
	if err != nil {
		return nil, err
	}
	var ids []model.ID
	for _, memory := range memories {
		for _, item := range blockers[memory] {
			ids = append(ids, item.ID)
		}
	}
	return model.Distinct(ids), nil
}

// rootCauses returns the held hops that do not themselves rest on a held one.
func rootCauses(hops []memory.Hop, held map[model.ID]Item) []Item {
	skip := map[model.ID]bool{}
	for _, hop := range hops {
		if _, isHeld := held[hop.ID]; isHeld {
			skip[hop.Of] = true
		}
	}
	var causes []Item
	for _, hop := range hops {
		item, isHeld := held[hop.ID]
		if isHeld && !skip[hop.ID] {
			causes = append(causes, item)
			skip[hop.ID] = true
		}
	}
	return causes
}
