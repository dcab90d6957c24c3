package forget

import (
	"context"
	"maps"
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/domain/tombstone"
	"github.com/skein/skein/internal/store"
)

// Foreign is what a copy of a collection in another store has forgotten.
type Foreign struct {
	// Tombstones are by the keys of their records.
	Tombstones map[string]*tombstone.Tombstone
	Format1    []*tombstone.Format1
	Memories   []model.ID
}

// Adopt plans to forget here what the copy has forgotten. It returns nil if there is nothing to do.
func Adopt(ctx context.Context, h *store.Handle, c store.Collection, agent memory.Agent, theirs Foreign) (*Plan, error) {
	p, err := newPlan(ctx, h, c, agent, "adopt tombstones")
	if err != nil {
		return nil, err
	}
	p.Scrubs = true
	p.format1 = theirs.Format1
	p.tombstones = tombstone.New(theirs.Format1...)
	for key, t := range theirs.Tombstones {
		p.tombstones.Add(key, t)
	}
	p.editMemories = func(edit *memory.Edit) {
		edit.Forget(slices.AppendSeq(slices.Clone(theirs.Memories), maps.Keys(p.Removing)))
	}
	if !p.tombstones.Empty() {
		if err := p.findKeptOut(ctx); err != nil {
			return nil, err
		}
	}
	if err := p.predict(ctx); err != nil {
		return nil, err
	}
	if p.tombstones.Empty() && !p.findsAnything() {
		return nil, nil
	}
	return p, nil
}

// findKeptOut marks the messages that the tombstones would have kept out, and finds their quotes.
func (p *Plan) findKeptOut(ctx context.Context) error {
	p.Redacts = true
	p.takes = func(m *model.Message) bool { return p.tombstones.KeepsOut(m) != tombstone.NotRefused }
	p.erasesLinkOf = p.tombstones.HasSender
	err := p.eachMessage(ctx, store.Page{}, func(m *model.Message) {
		if p.takes(m) {
			p.Removing[m.ID] = true
		}
	})
	if err != nil {
		return err
	}
	return p.dryRunAll(ctx)
}
