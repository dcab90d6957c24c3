package sink

import (
	"context"
	"slices"

	"github.com/skein/skein/internal/model"
	"github.com/skein/skein/internal/store"
)

// A deletion is kept under a hash of the message's key, which holds in any collection.
func deletionKey(kind, id string) string { return model.Digest(kind, id) }

// planDeletions records the batch's deletions, and returns the keys of all that
// bear on its copies.
func (c *commit) planDeletions(ctx context.Context, r store.Reader, changes *model.Changeset) (deleted map[string]bool, _ error) {
	fresh := slices.Clone(c.restored.Deletions)
	for _, gone := range c.Deleted {
		fresh = append(fresh, deletionKey(string(gone.Kind), clean(gone.ID)))
	}
	keys := slices.Clone(fresh)
	for _, m := range c.copies {
		if m.Editable {
			keys = append(keys, deletionKey(m.Kind, m.MessageID))
		}
	}
	stored, err := store.GetAll[bool](ctx, r, model.DeletedRecord, keys...)
	deleted = map[string]bool{}
	for key := range stored {
		deleted[key] = true
	}
	for _, key := range fresh {
		if !deleted[key] {
			deleted[key], changes.Records = true, append(changes.Records, model.JSONRecord(model.DeletedRecord, key, true))
		}
	}
	return deleted, err
}

// delete drops the messages that their authors have deleted. Mail has no such author.
func (d *drafts) delete(deleted map[string]bool) {
	for _, m := range d.all {
		if m.Editable && deleted[deletionKey(m.Kind, m.MessageID)] {
			for _, s := range m.Sightings {
				d.unsight(sightingKey(s))
			}
			m.Sightings, m.withdrawn = nil, true
		}
	}
}
