package graphtest

import (
	"context"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

// MarkUnfinished leaves the collection as an interrupted restore or migration does.
func (c Collection) MarkUnfinished(ctx context.Context) {
	c.must(c.Update(ctx, func(context.Context, store.Reader) (*model.Changeset, error) {
		return &model.Changeset{Records: []model.Record{model.JSONRecord(model.JobRecord, "transfer", true)}}, nil
	}))
}
