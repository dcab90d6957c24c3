package forget

import (
	"context"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/edits"
	"github.com/skein/skein/internal/domain/heldstore"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/audit"
)

// A listedMessage is what a plan needs to know of every message in the collection.
type listedMessage struct {
	id, family model.ID
	sender     string
}

// listing returns all messages, held ones too. A plan reads them once, and its first
// transaction checks those that have come since.
func (p *Plan) listing(ctx context.Context) ([]listedMessage, error) {
	if p.listed == nil {
		if err := p.list(ctx, func(*model.Message) {}); err != nil {
			return nil, err
		}
	}
	return p.listed, nil
}

// list reads the listing, and visits each message without its text.
func (p *Plan) list(ctx context.Context, visit func(*model.Message)) error {
	p.listed = []listedMessage{}
	return p.eachMessage(ctx, store.Page{}, func(m *model.Message) {
		p.listed = append(p.listed, listedMessage{id: m.ID, family: edits.Family(m), sender: m.Handle(m.From)})
		visit(m)
	})
}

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
