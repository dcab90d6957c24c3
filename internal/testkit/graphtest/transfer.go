package graphtest

import (
	"context"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

// MarkUnfinished leaves the collection as an interrupted restore or migration does.
func (c Collection) MarkUnfinished(ctx context.Context) {
	c.must(store.Put(ctx, c, model.JSONRecord(model.JobRecord, "transfer", true)))
}
