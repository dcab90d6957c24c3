package transfer

import (
	"context"
	"slices"

	"github.com/google/uuid"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/edits"
	"github.com/skein/skein/internal/domain/heldstore"
	"github.com/skein/skein/internal/store"
)

func (r *restoration) restoreMessages(ctx context.Context) error {
	for page, err := range store.Pages(ctx, r.from, store.Page{Limit: batchMessages}) {
		if err != nil {
			return err
		}
		if err := r.restorePage(ctx, page); err != nil {
			return err
		}
		r.compared(len(page))
	}
	return nil
}

func (r *restoration) restorePage(ctx context.Context, page []*model.Message) error {
	lacking, err := r.findLacking(ctx, page)
	if err != nil || r.to.dryRun {
		return err
	}
	return r.eachBatch(ctx, page, lacking, func(ids []model.ID) error {
		messages, err := r.read(ctx, ids)
		if err != nil {
			return err
		}
		return r.add(ctx, messages)
	})
}

func (r *restoration) restoreHeld(ctx context.Context) error {
	return eachPage(ctx, r.from, model.HeldRecord, "", func(page []model.Record) error {
		families := make([]model.ID, len(page))
		for i, record := range page {
			families[i], _ = uuid.Parse(record.Key) // Any other key leads to no message.
		}
		held, err := heldstore.InFamilies(ctx, r.from, families)
		if err != nil {
			return err
		}
		lacking, err := r.findLacking(ctx, held)
		if err != nil || len(lacking) == 0 || r.to.dryRun {
			return err
		}
		return r.add(ctx, held)
	})
}

// findLacking returns those of the backup's messages that would be restored now. It is called once for each
// message, so it is where the forgotten ones are counted, and in a dry run the restored ones too.
func (r *restoration) findLacking(ctx context.Context, messages []*model.Message) ([]*model.Message, error) {
	_, lacking, forgotten, err := r.stage(ctx, r.to, messages)
	if err != nil {
		return nil, err
	}
	r.Forgotten += forgotten
	if r.to.dryRun {
		r.Messages += len(lacking)
		for _, m := range lacking {
			if _, awaited := r.awaited[m.ID]; awaited {
				r.awaited[m.ID] = true
			}
		}
	}
	return lacking, nil
}

// add commits those of the backup's messages that the target lacks and may have.
func (r *restoration) add(ctx context.Context, messages []*model.Message) error {
	var counts edits.Counts
	err := r.update(ctx, func(ctx context.Context, ours store.Reader) (*model.Changeset, error) {
		set, lacking, _, err := r.stage(ctx, ours, messages)
		if err != nil {
			return nil, err
		}
		unsighted := store.RecordQuery{Kind: model.UnsightedRecord, Keys: uuid.UUIDs(model.IDsOf(lacking)).Strings()}
		changes := &model.Changeset{}
		changes.Records, err = r.from.Records(ctx, unsighted)
		if err != nil {
			return nil, err
		}
		counts, err = set.Plan(ctx, "", false, changes)
		return changes, err
	})
	if err != nil {
		return err
	}
	r.Messages += counts.New
	return r.copyVectors(ctx, messages)
}

// stage adds to a new edit set the messages that the target lacks, without the words forgotten since the backup.
// It also returns those messages, and the number that it keeps out as forgotten.
func (r *restoration) stage(
	ctx context.Context, ours store.Reader, messages []*model.Message,
) (_ *edits.Set, admitted []*model.Message, forgotten int, _ error) {
	set := edits.New(ours, r.ns, false)
	update := &edits.SourceUpdate{}
	for _, m := range messages {
		update.Copies = append(update.Copies, edits.Copy{Message: m, Restored: true})
	}
	if err := set.LoadFor(ctx, update); err != nil {
		return nil, nil, 0, err
	}
	var lacking []*model.Message
	for _, c := range slices.DeleteFunc(update.Copies, set.Knows) {
		lacking = append(lacking, new(*c.Message))
	}
	allowed, err := r.withoutForgotten(ctx, ours, lacking)
	if err != nil {
		return nil, nil, 0, err
	}
	if err := joinWaiting(ctx, ours, allowed); err != nil {
		return nil, nil, 0, err
	}
	taken := providerIDs(set)
	for _, m := range allowed {
		if r.admit(set, m, taken) {
			admitted = append(admitted, m)
		}
	}
	return set, admitted, len(lacking) - len(admitted), nil
}

// providerIDs returns the keys of the sightings by which providers know the messages of a set.
func providerIDs(set *edits.Set) map[string]bool {
	keys := map[string]bool{}
	for _, d := range set.All() {
		for _, s := range d.Sightings {
			keys[edits.SightingKey(s)] = s.ProviderID != ""
		}
	}
	return keys
}

// admit adds m to the set, and reports whether the set has taken it. It has not if the provider has withdrawn m since.
func (r *restoration) admit(set *edits.Set, m *model.Message, taken map[string]bool) bool {
	// A provider's id that the target has on another message has been reused.
	m.Sightings = slices.DeleteFunc(slices.Clone(m.Sightings), func(s model.Sighting) bool { return taken[edits.SightingKey(s)] })
	before := len(set.All())
	c := edits.Copy{Message: m, Restored: true}
	set.AddCopy(c)
	for _, d := range set.All()[before:] {
		set.RemoveSightings(d, r.history.Covers)
	}
	return set.Knows(c)
}

// withoutForgotten returns those of some messages that the target has not forgotten, and redacts them.
func (r *restoration) withoutForgotten(
	ctx context.Context, ours store.Reader, messages []*model.Message,
) ([]*model.Message, error) {
	if len(messages) == 0 {
		return nil, nil
	}
	deletions := store.RecordQuery{Kind: model.DeletedRecord}
	unsighted := store.RecordQuery{Kind: model.UnsightedRecord}
	for _, m := range messages {
		if m.Editable {
			deletions.Keys = append(deletions.Keys, model.DeletionKey(m.Kind, m.MessageID))
		}
		if len(m.Sightings) == 0 {
			unsighted.Keys = append(unsighted.Keys, m.ID.String())
		}
	}
	deleted, err := valuesOf(ctx, ours, deletions)
	if err != nil {
		return nil, err
	}
	lastSource, err := valuesOf(ctx, r.from, unsighted)
	if err != nil {
		return nil, err
	}
	forgotten, err := r.openTombstones(ctx, ours, messages)
	if err != nil {
		return nil, err
	}
	messages = slices.DeleteFunc(slices.Clone(messages), func(m *model.Message) bool {
		sightings := slices.Clone(m.Sightings)
		if len(sightings) == 0 {
			sightings = []model.Sighting{{Source: string(lastSource[m.ID.String()])}}
		}
		isDeleted := m.Editable && deleted[model.DeletionKey(m.Kind, m.MessageID)] != nil
		allSourcesForgotten := len(slices.DeleteFunc(sightings, r.history.Covers)) == 0
		return isDeleted || allSourcesForgotten || forgotten.keepOut(m)
	})
	if r.forgotSince() {
		_, err = forgotten.ours.Redact(ctx, messages, nil)
	}
	return messages, err
}
