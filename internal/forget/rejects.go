package forget

import (
	"context"

	"github.com/skein/skein/internal/model"
	"github.com/skein/skein/internal/store"
)

// Rejects empties a collection's list of rejects.
func Rejects(ctx context.Context, c store.Collection) error {
	return c.Update(ctx, func(ctx context.Context, r store.Reader) (*model.Changeset, error) {
		records, err := r.Records(ctx, store.RecordQuery{Kind: model.RejectRecord, Scan: true})
		for i := range records {
			records[i].Value = nil
		}
		return &model.Changeset{Records: records}, err
	})
}
