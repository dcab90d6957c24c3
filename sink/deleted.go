package sink

import (
	"context"
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/edits"
	"github.com/skein/skein/internal/store"
)

// planDeletions records the batch's deletions, and drops the messages that these or
// earlier ones name. Mail has no author who could delete it, but an exclusion may hold it.
func (c *commit) planDeletions(ctx context.Context, r store.Reader, set *edits.Set, changes *model.Changeset) error {
	c.planExclusions(set)
	fresh := slices.Clone(c.restored.Deletions)
	for _, gone := range c.Deleted {
		fresh = append(fresh, model.DeletionKey(string(gone.Kind), clean(gone.ID)))
	}
	editable, keys := slices.DeleteFunc(slices.Clone(set.All()), func(d *edits.Staged) bool { return !d.Editable }), slices.Clone(fresh)
	for _, d := range editable {
		keys = append(keys, model.DeletionKey(d.Kind, d.MessageID))
	}
	deleted, err := store.GetAll[bool](ctx, r, model.DeletedRecord, keys...)
	for _, key := range fresh {
		if deleted[key] == nil {
			deleted[key] = new(true)
			changes.Records = append(changes.Records, model.JSONRecord(model.DeletedRecord, key, true))
		}
	}
	for _, d := range editable {
		if deleted[model.DeletionKey(d.Kind, d.MessageID)] != nil {
			set.Drop(d)
		}
	}
	return err
}
