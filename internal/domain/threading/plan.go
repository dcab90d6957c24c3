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
	// Relinked are new, or have another subject, date or claims.
	Relinked []*model.Message
	// Rewritten are written for some other reason.
	Rewritten []*model.Message
	Removed   []*model.Message
}

// Plan sets the Placement of the edit's messages, and adds to changes all that
// follows for other messages and for threads. It returns the opening message of
// each thread that it derived.
func Plan(ctx context.Context, r store.Reader, ns model.Namespace, edit Edit, changes *model.Changeset) (map[model.ID]*model.Message, error) {
	causes := slices.Concat(edit.Relinked, edit.Removed)
	if len(causes) == 0 {
		return nil, nil
	}
	neighbours, err := Neighbours(ctx, r, ns, causes)
	if err != nil {
		return nil, err
	}
	before := LayoutOf(ns, neighbours)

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
	return after.Openings, diffTopics(ctx, r, changes, before.Topics, after.Topics)
}

// planRemovals drops messages, and gives each a successor among the rest of its thread.
func planRemovals(removed, rest []*model.Message, changes *model.Changeset) {
	heirs := map[model.ID]*model.Message{}
	for _, m := range rest {
		if heir := heirs[m.Thread]; heir == nil || model.Chronological(m, heir) < 0 {
			heirs[m.Thread] = m
		}
	}
	for _, m := range removed {
		record := model.Record{Kind: model.SuccessorRecord, Key: m.ID.String()}
		if heir := heirs[m.Thread]; heir != nil {
			record.Value = []byte(heir.ID.String())
		}
		changes.DropMessages = append(changes.DropMessages, m.ID)
		changes.Records = append(changes.Records, record)
	}
}

// Successor returns a stored message from the thread that a removed one was in, or
// nil. A successor outlives the message before it, so the chain has an end.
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
