package forget

import (
	"context"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/heldstore"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/audit"
)

// eachMessage visits the messages of the graph that a page selects, and then all held ones.
func (p *Plan) eachMessage(ctx context.Context, selected store.Page, visit func(*model.Message)) error {
	selected.Limit = batchMessages
	for page, err := range store.Pages(ctx, p.collection, selected) {
		if err != nil {
			return err
		}
		for _, m := range page {
			visit(m)
		}
	}
	return p.eachHeld(ctx, visit)
}

func (p *Plan) eachHeld(ctx context.Context, visit func(*model.Message)) error {
	for m, err := range heldstore.All(ctx, p.collection) {
		if err != nil {
			return err
		}
		visit(m)
	}
	return nil
}

// written returns the sorted ids of the messages, or the families of held ones, that some writes have touched.
func written(ctx context.Context, c store.Collection, f audit.Filter) (ids []model.ID, _ error) {
	f.NoReads = true
	entries, err := audit.Find(ctx, c, nil, f)
	if err != nil {
		return nil, err
	}
	for _, e := range entries {
		ids = append(ids, audit.ParseIDs(e.IDs)...)
	}
	return model.Distinct(ids), nil
}
