package transfer

import (
	"context"
	"reflect"
	"slices"

	"github.com/google/uuid"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/parallel"
	"github.com/skein/skein/internal/domain/edits"
	"github.com/skein/skein/internal/domain/threading"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/audit"
	"github.com/skein/skein/internal/text/index"
)

// absent returns those of some messages that r does not have.
func absent(ctx context.Context, r store.Reader, messages []*model.Message) ([]*model.Message, error) {
	found, err := r.Messages(ctx, store.Selection{IDs: model.IDsOf(messages)})
	if err != nil {
		return nil, err
	}
	has := model.ByID(found)
	return slices.DeleteFunc(slices.Clone(messages), func(m *model.Message) bool { return has[m.ID] != nil }), nil
}

// dropStrays removes the messages that the source no longer has.
func (c *copier) dropStrays(ctx context.Context) error {
	for page, err := range store.Pages(ctx, c.to, store.Page{Limit: batchMessages}) {
		if err != nil {
			return err
		}
		strays, err := absent(ctx, c.from, page)
		if err != nil {
			return err
		}
		if len(strays) == 0 {
			continue
		}
		if err := c.put(ctx, model.IDsOf(strays)); err != nil {
			return err
		}
	}
	return nil
}

func (c *copier) copyMessages(ctx context.Context) error {
	for page, err := range store.Pages(ctx, c.from, store.Page{Limit: batchMessages}) {
		if err != nil {
			return err
		}
		fresh, err := absent(ctx, c.to, page)
		if err != nil {
			return err
		}
		if err := c.eachBatch(ctx, page, fresh, func(ids []model.ID) error { return c.put(ctx, ids) }); err != nil {
			return err
		}
		c.compared(len(page))
	}
	return nil
}

// changes returns the ids that the source's audit entries name, from after one number to another.
// It stops as soon as it has more than most, and also returns the number of the last entry that it has read.
func (c *copier) changes(ctx context.Context, after, upTo int64, most int) (ids []model.ID, reached int64, _ error) {
	for e, err := range audit.Between(ctx, c.from, after, upTo) {
		if err != nil {
			return nil, 0, err
		}
		ids = append(ids, audit.ParseIDs(slices.Concat(e.IDs, e.Removed))...)
		if len(ids) > most {
			return ids, e.Seq, nil
		}
	}
	return ids, upTo, nil
}

// follow copies again each message and memory that has changed up to a moment. The log's ids may be
// of either. Memories come after the messages, which they may rest on.
func (c *copier) follow(ctx context.Context, to moment) error {
	for c.reached < to.seq {
		changed, seq, err := c.changes(ctx, c.reached, to.seq, batchMessages)
		if err != nil {
			return err
		}
		changed = model.Distinct(changed)
		for ids := range slices.Chunk(changed, maxBatchMessages) {
			if err := c.copyMessagesAgain(ctx, ids); err != nil {
				return err
			}
		}
		for ids := range slices.Chunk(changed, maxBatchMessages) {
			if err := c.copyMemoriesAgain(ctx, ids); err != nil {
				return err
			}
		}
		c.reached = seq
	}
	return nil
}

// copyMessagesAgain copies some messages with their records.
func (c *copier) copyMessagesAgain(ctx context.Context, ids []model.ID) error {
	sightings, err := c.sightingKeys(ctx, ids)
	if err != nil {
		return err
	}
	if err := c.put(ctx, ids); err != nil {
		return err
	}
	for _, kind := range model.CopyWithMessage.Kinds() {
		if err := c.copyKeys(ctx, kind, uuid.UUIDs(ids).Strings()); err != nil {
			return err
		}
	}
	return c.copyKeys(ctx, model.SightingRecord, sightings)
}

// sightingKeys returns the keys of the sighting records that lead to some messages, held or not, in either store.
func (c *copier) sightingKeys(ctx context.Context, ids []model.ID) (keys []string, _ error) {
	for _, r := range []store.Reader{c.from, c.to} {
		set := edits.New(r, c.ns, false)
		if err := set.Load(ctx, ids); err != nil {
			return nil, err
		}
		for _, d := range set.All() {
			for _, s := range d.Sightings {
				keys = append(keys, edits.SightingKey(s))
			}
		}
	}
	return keys, nil
}

// put makes some messages equal to the source's, and removes those that the source lacks. The target derives
// its own threads from their claims, so its graph is valid however many other messages are still missing.
func (c *copier) put(ctx context.Context, ids []model.ID) error {
	theirs, err := c.read(ctx, ids)
	if err != nil {
		return err
	}
	var changes *model.Changeset
	err = c.to.Update(ctx, func(ctx context.Context, r store.Reader) (*model.Changeset, error) {
		ours, err := r.Messages(ctx, store.Selection{IDs: ids, Bodies: true})
		if err != nil {
			return nil, err
		}
		changes, err = c.planMessages(ctx, r, model.ByID(ours), theirs)
		return changes, err
	})
	if err != nil {
		return err
	}
	c.Messages += len(changes.Writes)
	c.Removed.Messages += len(changes.DropMessages)
	return c.copyVectors(ctx, theirs)
}

func (c *copier) planMessages(
	ctx context.Context, r store.Reader, ours map[model.ID]*model.Message, theirs []*model.Message,
) (*model.Changeset, error) {
	var (
		edit  threading.Edit
		fresh []*model.Message
	)
	for _, wanted := range theirs {
		wanted = new(*wanted) // The plan may run again.
		stored := ours[wanted.ID]
		switch {
		case stored == nil:
			fresh = append(fresh, wanted)
			edit.Relinked = append(edit.Relinked, wanted)
		case !equal(*stored, *wanted):
			wanted.Placement = stored.Placement
			edit.Relinked = append(edit.Relinked, wanted)
		}
	}
	kept := model.ByID(theirs)
	for id, stored := range ours {
		if kept[id] == nil {
			edit.Removed = append(edit.Removed, stored)
		}
	}
	if err := joinWaiting(ctx, r, fresh); err != nil {
		return nil, err
	}
	changes := &model.Changeset{Writes: make([]model.Write, len(edit.Relinked))}
	openings, err := threading.Plan(ctx, r, c.ns, edit, changes)
	if err != nil {
		return nil, err
	}
	parallel.Each(ctx, len(edit.Relinked), func(i int) {
		w := edit.Relinked[i]
		content := &model.Content{
			Words:  index.Words(w),
			Chunks: index.Chunks(w, openings[w.Thread] == w, false),
			People: w.Participants(c.ns),
			Files:  index.Files(c.ns, w, false),
		}
		changes.Writes[i] = model.Write{Message: w, New: ours[w.ID] == nil, Facets: index.Facets(w), Content: content}
	})
	return changes, nil
}

// equal ignores the placement, which each store derives, and the files' text, since their digests are compared.
func equal(a, b model.Message) bool {
	a.Placement = b.Placement
	a.Attached = b.Attached
	return reflect.DeepEqual(a, b)
}
