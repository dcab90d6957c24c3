package threading

import (
	"context"
	"fmt"
	"slices"

	"github.com/google/uuid"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

// An Edit lists the messages that a transaction writes or removes.
type Edit struct {
	// Relinked are the messages that are new, or whose text, date or claims have changed.
	Relinked []*model.Message
	// Rewritten are written for a reason that cannot affect threads, such as a new label.
	Rewritten []*model.Message
	Removed   []*model.Message
}

// Plan sets the Placement of the edit's messages. It adds to changes the moves of other messages,
// and the changes of threads, placeholders and records. It returns the opening message of each
// thread that it has computed, by thread id.
func Plan(
	ctx context.Context, r store.Reader, ns model.Namespace, edit Edit, changes *model.Changeset,
) (map[model.ID]*model.Message, error) {
	causes := slices.Concat(edit.Relinked, edit.Removed)
	if len(causes) == 0 {
		return nil, nil
	}
	neighbours, err := Neighbours(ctx, r, ns, causes)
	if err != nil {
		return nil, err
	}
	before := LayoutOf(ns, neighbours)

	// all is the affected threads as they will be. Bystanders are the members that the edit does not write.
	all := slices.Clone(edit.Relinked)
	isCause := model.ByID(causes)
	rewritten := model.ByID(edit.Rewritten)
	bystanders := map[*model.Message]model.Placement{}
	for _, m := range neighbours {
		if written := rewritten[m.ID]; written != nil {
			all = append(all, written)
		} else if isCause[m.ID] == nil {
			all = append(all, m)
			bystanders[m] = m.Placement
		}
	}
	planRemovals(edit.Removed, all, changes)
	Place(ns, all)
	for m, was := range bystanders {
		if m.Placement != was {
			changes.Moves = append(changes.Moves, model.Move{ID: m.ID, Placement: m.Placement})
		}
	}
	after := LayoutOf(ns, all)
	diffLayouts(changes, before, after)
	if err := diffTopics(ctx, r, changes, before.Topics, after.Topics); err != nil {
		return nil, err
	}
	return after.Openings, nil
}

// planRemovals drops the removed messages. For each it records a successor, the earliest message
// that remains in its thread, so that a thread id which the removed message founded still resolves.
func planRemovals(removed, remaining []*model.Message, changes *model.Changeset) {
	earliest := map[model.ID]*model.Message{} // by thread
	for _, m := range remaining {
		if other := earliest[m.Thread]; other == nil || model.Chronological(m, other) < 0 {
			earliest[m.Thread] = m
		}
	}
	for _, m := range removed {
		record := model.Record{Kind: model.SuccessorRecord, Key: m.ID.String()}
		if successor := earliest[m.Thread]; successor != nil {
			record.Value = []byte(successor.ID.String())
		}
		changes.DropMessages = append(changes.DropMessages, m.ID)
		changes.Records = append(changes.Records, record)
	}
}

// Successor returns a stored message of the thread that a removed message was in, or nil. If the
// recorded successor has been removed too, it follows that one's record. Each successor was
// removed later than the message before it, so the chain has no cycle.
func Successor(ctx context.Context, r store.Reader, removed model.ID) (*model.Message, error) {
	records, err := r.Records(ctx, store.RecordQuery{Kind: model.SuccessorRecord, Keys: []string{removed.String()}})
	if err != nil || len(records) == 0 {
		return nil, err
	}
	next, err := uuid.ParseBytes(records[0].Value)
	if err != nil {
		return nil, fmt.Errorf("read the successor of %s: %w", removed, err)
	}
	found, err := r.Messages(ctx, store.Selection{IDs: []model.ID{next}})
	switch {
	case err != nil:
		return nil, err
	case len(found) > 0:
		return found[0], nil
	}
	return Successor(ctx, r, next)
}
