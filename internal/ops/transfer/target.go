package transfer

import (
	"context"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

// unfinished marks a collection from a transfer's first write to its last. The audit log goes
// first, so without the mark half a copy would pass for a whole one, and could replace its original.
var unfinished = model.JSONRecord(model.JobRecord, "transfer", true)

// UnfinishedNotice is what to tell a reader of a collection for which [IsUnfinished] holds.
const UnfinishedNotice = "a restore or a migration into this collection has not finished, so messages and memories may be missing; " +
	"if it was interrupted, an admin must run it again"

// IsUnfinished reports whether a transfer has begun to write to a collection, and has not ended.
func IsUnfinished(ctx context.Context, r store.Reader) (bool, error) {
	return store.Get[bool](ctx, r, unfinished.Kind, unfinished.Key)
}

// A target is a collection that a transfer writes to.
type target struct {
	store.Collection
	// dryRun makes Update run a plan and drop its changes.
	dryRun bool
	// guard, if set, may refuse a write.
	guard func(context.Context, store.Reader) error
}

func (t *target) Update(ctx context.Context, plan store.Plan) error {
	if t.dryRun {
		_, err := plan(ctx, t.Collection)
		return err
	}
	return t.Collection.Update(ctx, func(ctx context.Context, r store.Reader) (*model.Changeset, error) {
		changes, err := plan(ctx, r)
		if err != nil || changes == nil || changes.Empty() {
			return nil, err
		}
		changes.Records = append(changes.Records, unfinished)
		if t.guard != nil {
			err = t.guard(ctx, r)
		}
		return changes, err
	})
}

// finish removes the mark of an unfinished copy, unless the source has it too.
func (p *pair) finish(ctx context.Context) error {
	return p.to.Collection.Update(ctx, func(ctx context.Context, r store.Reader) (*model.Changeset, error) {
		state, err := r.State(ctx)
		if err != nil {
			return nil, err
		}
		p.Pending = state.Pending
		marked, err := IsUnfinished(ctx, r)
		if err != nil || !marked || p.Incomplete {
			return nil, err
		}
		return &model.Changeset{Records: []model.Record{{Kind: unfinished.Kind, Key: unfinished.Key}}}, nil
	})
}
