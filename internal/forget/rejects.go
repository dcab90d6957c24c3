package forget

import (
	"context"

	"github.com/skein/skein/internal/audit"
	"github.com/skein/skein/internal/model"
	"github.com/skein/skein/internal/store"
)

// Rejects empties a collection's list of rejects.
func Rejects(ctx context.Context, c store.Collection) error {
	return c.Update(ctx, func(ctx context.Context, r store.Reader) (*model.Changeset, error) {
		records, err := r.Records(ctx, store.RecordQuery{Kind: model.RejectRecord, Scan: true})
		if err != nil {
			return nil, err
		}
		for i := range records {
			records[i].Value = nil
		}
		changes := &model.Changeset{Records: records}
		return changes, audit.Append(ctx, r, changes, audit.Entry{Actor: audit.Actor{By: audit.Local}, Action: "clear rejects"})
	})
}
