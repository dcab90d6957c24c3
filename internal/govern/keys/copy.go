package keys

import (
	"context"
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

// copyBatch is how many keys one transaction compares.
const copyBatch = 500

// Copy gives a system collection those keys of another that are wanted, and returns how many it
// changes. A key that either has revoked ends up revoked, wanted or not.
func Copy(ctx context.Context, from store.Reader, into store.Collection, wanted func(*Key) bool) (changed int, _ error) {
	theirs, err := store.Scan[record](ctx, from, model.KeyRecord, "")
	if err != nil {
		return 0, err
	}
	for batch := range slices.Chunk(theirs, copyBatch) {
		ids := make([]string, len(batch))
		for i, r := range batch {
			ids[i] = r.ID
		}
		var changes *model.Changeset
		err := into.Update(ctx, func(ctx context.Context, reader store.Reader) (*model.Changeset, error) {
			ours, err := store.GetAll[record](ctx, reader, model.KeyRecord, ids...)
			changes = &model.Changeset{}
			for _, r := range batch {
				if own := ours[r.ID]; wanted(&r.Key) && own == nil || own != nil && own.Revoked.IsZero() && !r.Revoked.IsZero() {
					changes.Records = append(changes.Records, model.JSONRecord(model.KeyRecord, r.ID, r))
				}
			}
			return changes, err
		})
		if err != nil {
			return changed, err
		}
		changed += len(changes.Records)
	}
	return changed, nil
}
