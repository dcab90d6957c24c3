package forget

import (
	"context"
	"fmt"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/domain/people"
	"github.com/skein/skein/internal/store"
)

// An erasure is the part of a plan's first transaction that removes or edits records.
type erasure struct {
	changes *model.Changeset
	effect  Effect
	// memories are those that go or change.
	memories items
}

// erasers has a function for each kind of record that is declared [model.ErasedByPlan].
var erasers = map[model.RecordKind]func(*Plan, context.Context, store.Reader, *erasure) error{
	model.MemoryRecord: (*Plan).eraseMemories,
	model.LinkRecord:   (*Plan).eraseLinks,
	model.RejectRecord: (*Plan).eraseRejects,
}

// planErasure runs the erasers. It writes nothing, so the preview calls it too.
func (p *Plan) planErasure(ctx context.Context, r store.Reader) (*erasure, error) {
	e := &erasure{changes: &model.Changeset{}, memories: items{}}
	for _, kind := range model.ErasedByPlan.Kinds() {
		erase := erasers[kind]
		if erase == nil {
			return nil, fmt.Errorf("the record kind %q has no eraser; add one to package forget", kind)
		}
		if err := erase(p, ctx, r, e); err != nil {
			return nil, err
		}
	}
	return e, nil
}

func (p *Plan) eraseMemories(ctx context.Context, r store.Reader, e *erasure) error {
	edit := memory.BeginEdit(ctx, r)
	e.effect.OwnMemories = len(edit.OfUsers(p.users))
	p.editMemories(edit)
	lost := p.redactMemories(edit)
	effect, err := edit.Plan(e.changes)
	if err != nil {
		return err
	}
	e.effect.Memories = len(effect.Removed)
	e.effect.MemoriesHeld = len(effect.Held)
	e.effect.MemoriesRedacted = len(lost)
	e.effect.MemoriesRestored = len(effect.Restored)

	byChange := map[string][]model.ID{removed: effect.Removed, held: effect.Held, restored: effect.Restored, edited: effect.Edited}
	for change, ids := range byChange {
		for _, id := range ids {
			e.memories[id] = memoryItem(id, edit.Text(p.agent, id), change, lost[id])
			if change == edited && lost[id] != nil {
				e.memories[id].Change = redacted
			}
		}
	}
	return nil
}

func (p *Plan) eraseLinks(ctx context.Context, r store.Reader, e *erasure) (err error) {
	if p.erasesLinkOf != nil {
		e.effect.Links, err = people.PlanErasure(ctx, r, model.NamespaceOf(p.Collection), p.erasesLinkOf, e.changes)
	}
	return err
}

func (p *Plan) eraseRejects(ctx context.Context, r store.Reader, e *erasure) (err error) {
	if p.erasesReject != nil {
		e.effect.Rejects, err = planRejects(ctx, r, p.erasesReject, e.changes)
	}
	return err
}
