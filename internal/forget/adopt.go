package forget

import (
	"context"
	"maps"
	"slices"

	"github.com/skein/skein/internal/drafts"
	"github.com/skein/skein/internal/memory"
	"github.com/skein/skein/internal/model"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/tombstone"
)

// Adopt plans to forget what a copy of the collection in another store has forgotten: all
// that some of its tombstones stand for, and some memories. It returns nil if that is nothing.
func Adopt(ctx context.Context, h *store.Handle, c store.Collection, agent memory.Agent, stones []*tombstone.Tombstone, memories []model.ID) (*Plan, error) {
	f := &forgetting{Plan: newPlan(h, c, agent, "adopt tombstones")}
	f.tombstones, f.Erases = stones, len(stones) > 0
	for _, t := range stones {
		f.Adopted = append(f.Adopted, t.RecordKey())
	}
	if f.Erases {
		forgotten := f.newlyForgotten()
		if err := f.findBuried(ctx, forgotten); err != nil {
			return nil, err
		}
		f.erasesLinkOf = forgotten.Names
		f.erasesReject = func(r model.Reject) bool { return forgotten.RedactMemory(r.Place+"\n"+r.Cause) != r.Place+"\n"+r.Cause }
	}
	f.editMemories = func(edit *memory.Edit) { edit.Forget(slices.AppendSeq(slices.Clone(memories), maps.Keys(f.Doomed))) }
	if _, err := f.rehearse(ctx); err != nil {
		return nil, err
	}
	if err := f.rehearseOpening(ctx); err != nil {
		return nil, err
	}
	if f.Scrubs = f.Predicted != (Effect{}); !f.Scrubs && !f.Erases {
		return nil, nil
	}
	return f.Plan, nil
}

// findBuried dooms the messages that tombstones bury, and notes those that quote them.
func (f *forgetting) findBuried(ctx context.Context, forgotten *tombstone.Set) error {
	for page, err := range f.pages(ctx, store.Filter{}) {
		if err != nil {
			return err
		}
		for _, m := range page {
			if forgotten.Buries(m) {
				f.Doomed[m.ID] = true
			}
			if f.Doomed[m.ID] || forgotten.Redact(new(*m)) {
				f.Families = append(f.Families, drafts.Family(m))
			}
		}
	}
	return nil
}
