package forget

import (
	"context"
	"errors"
	"slices"

	"github.com/google/uuid"

	"github.com/skein/skein/internal/audit"
	"github.com/skein/skein/internal/memory"
	"github.com/skein/skein/internal/model"
	"github.com/skein/skein/internal/people"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/tombstone"
)

// ErrNothing says that a target names nothing in a collection.
var ErrNothing = errors.New("nothing found")

// A UsageError says what is wrong with a request, and how to mend it.
type UsageError string

func (e UsageError) Error() string { return string(e) }

// A Plan is a forgetting or a rollback that has not begun.
type Plan struct {
	job
	handle     *store.Handle
	collection store.Collection

	tombstones []*tombstone.Tombstone
	// These say what the first transaction does, where they are set.
	editMemories func(*memory.Edit)
	erasesReject func(model.Reject) bool
	erasesLinkOf func(handle string) bool
}

func newPlan(h *store.Handle, c store.Collection, agent memory.Agent, action string) *Plan {
	return &Plan{handle: h, collection: c, job: job{
		Report: Report{ID: uuid.NewString(), Collection: c.Name(), Action: action},
		Actor:  audit.Actor{By: agent.Writer, Trace: agent.Trace}, Planned: model.Now(), Doomed: map[model.ID]bool{},
	}}
}

// newlyForgotten returns the plan's own tombstones as a set.
func (p *Plan) newlyForgotten() *tombstone.Set { return tombstone.NewSet(p.tombstones...) }

// rehearse runs the steps without writing. It returns the messages that they would hold.
func (p *Plan) rehearse(ctx context.Context) (held map[model.ID]bool, _ error) {
	held, forgotten := map[model.ID]bool{}, p.newlyForgotten()
	p.Families = model.Distinct(p.Families)
	for batch := range slices.Chunk(p.Families, batchMessages) {
		set, effect, err := p.step(ctx, p.collection, forgotten, batch)
		if err != nil {
			return nil, err
		}
		p.Predicted.add(effect)
		for _, d := range set.All() {
			if d.Hold != nil && !d.Dropped() {
				held[d.ID] = true
			}
		}
	}
	return held, nil
}

// rehearseOpening completes the prediction.
func (p *Plan) rehearseOpening(ctx context.Context) error {
	effect, err := p.open(ctx, p.collection, &model.Changeset{})
	effect.add(p.Predicted)
	p.Predicted = effect
	return err
}

// open plans all that is small enough for the first transaction.
func (p *Plan) open(ctx context.Context, r store.Reader, changes *model.Changeset) (e Effect, _ error) {
	edit, err := memory.BeginEdit(ctx, r)
	if err != nil {
		return e, err
	}
	if p.editMemories(edit); p.Erases {
		e.MemoriesRedacted = edit.Redact(p.newlyForgotten().RedactMemory)
	}
	memories, err := edit.Plan(ctx, r, changes)
	if err != nil {
		return e, err
	}
	e.Memories, e.MemoriesHeld, e.MemoriesRestored = memories.Removed, memories.Held, memories.Restored
	if p.erasesLinkOf != nil {
		if e.Links, err = people.PlanErasure(ctx, r, model.NamespaceOf(p.Collection), p.erasesLinkOf, changes); err != nil {
			return e, err
		}
	}
	if p.erasesReject != nil {
		e.Rejects, err = planRejects(ctx, r, p.erasesReject, changes)
	}
	return e, err
}

// Run carries the plan out. Once its first transaction is committed, [Finish] completes
// whatever an error or a crash leaves.
func (p *Plan) Run(ctx context.Context) (Report, error) {
	err := p.collection.Update(ctx, func(ctx context.Context, r store.Reader) (*model.Changeset, error) {
		changes := &model.Changeset{}
		effect, err := p.open(ctx, r, changes)
		if err == nil {
			err = tombstone.Plan(ctx, r, changes, p.tombstones...)
		}
		if err != nil {
			return nil, err
		}
		p.Observed = &effect
		changes.Records = append(changes.Records, model.JSONRecord(model.JobRecord, p.key(), p.job), model.JSONRecord(model.JobRecord, p.progressKey(), effect))
		return changes, audit.Append(ctx, r, changes, p.entry(begun))
	})
	if err != nil {
		return p.Report, err
	}
	return p.finish(ctx, p.handle, p.collection)
}
