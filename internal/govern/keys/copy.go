package keys

import (
	"context"
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

// copyBatch is how many keys one transaction compares.
const copyBatch = 500

// Copy adds the wanted keys of one system collection to another, and returns how many keys it has added
// or revoked. A key that is revoked in either ends up revoked, whether it is wanted or not.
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
			if err != nil {
				return nil, err
			}
			changes = &model.Changeset{}
			for _, r := range batch {
				own := ours[r.ID]
				isMissing := wanted(&r.Key) && own == nil
				lacksRevocation := own != nil && own.Revoked.IsZero() && !r.Revoked.IsZero()
				if isMissing || lacksRevocation {
					changes.Records = append(changes.Records, model.JSONRecord(model.KeyRecord, r.ID, r))
				}
			}
			return changes, nil
		})
		if err != nil {
			return changed, err
		}
		changed += len(changes.Records)
	}
	return changed, nil
}
