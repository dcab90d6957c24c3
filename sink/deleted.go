package sink

import (
	"context"
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/edits"
	"github.com/skein/skein/internal/store"
)

// planDeletions records the deletions that the batch reports, and drops each message that one of these or an
// earlier one names. Only editable messages, such as a chat's lines, have an author who can delete them.
func (c *commit) planDeletions(ctx context.Context, r store.Reader, set *edits.Set, changes *model.Changeset) error {
	reported := slices.Clone(c.imported.Deletions)
	for _, gone := range c.Deleted {
		reported = append(reported, model.DeletionKey(string(gone.Kind), clean(gone.ID)))
	}
	editable := slices.DeleteFunc(slices.Clone(set.All()), func(d *edits.Staged) bool { return !d.Editable })
	keys := slices.Clone(reported)
	for _, d := range editable {
		keys = append(keys, model.DeletionKey(d.Kind, d.MessageID))
	}
	deleted, err := store.GetAll[bool](ctx, r, model.DeletedRecord, keys...)
	if err != nil {
		return err
	}
	for _, key := range reported {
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
	return nil
}
