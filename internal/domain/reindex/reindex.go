// Package reindex finishes a migration that changes how messages are indexed.
package reindex

import (
	"context"
	"fmt"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/parallel"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/text/index"
)

const (
	// key is that of the [model.ReindexRecord] which marks a collection whose messages are yet to be indexed.
	key = "messages"
	// pageSize is how many messages one transaction indexes.
	pageSize = 500
)

// progress names the last message that is indexed, in the order of [store.View.List].
// It is zero before the first.
type progress struct {
	Date time.Time `json:"date"`
	ID   model.ID  `json:"id"`
}

// Messages derives the facets and words of the messages that an earlier format left in any collection.
// Each page is one transaction, so it carries on after a kill, and several processes share the work.
// No message changes, so it keeps the vectors and adds nothing to the audit log or the change feed.
func Messages(ctx context.Context, h *store.Handle) error {
	names, err := h.CollectionsWith(ctx, model.ReindexRecord, key)
	if err != nil {
		return fmt.Errorf("look for messages to index: %w", err)
	}
	for _, name := range names {
		c, err := h.Collection(name)
		if err != nil {
			return err
		}
		for done := false; !done; {
			done, err = indexNextPage(ctx, c)
			if err != nil {
				return fmt.Errorf("index the messages of the collection %s: %w", name, err)
			}
		}
	}
	return nil
}

func indexNextPage(ctx context.Context, c store.Collection) (done bool, _ error) {
	reached, err := store.Get[*progress](ctx, c, model.ReindexRecord, key)
	if err != nil || reached == nil {
		return true, err
	}
	page, err := c.List(ctx, store.Page{Resume: &model.Message{Date: reached.Date, ID: reached.ID}, Limit: pageSize})
	if err != nil {
		return false, err
	}
	return false, c.Update(ctx, func(ctx context.Context, r store.Reader) (*model.Changeset, error) {
		current, err := store.Get[*progress](ctx, r, model.ReindexRecord, key)
		if err != nil || current == nil || current.ID != reached.ID { // Another process has done this page.
			return nil, err
		}
		return planPage(ctx, r, page)
	})
}

// planPage indexes a page as it is now, and notes the progress. An empty page ends the work.
func planPage(ctx context.Context, r store.Reader, page []*model.Message) (*model.Changeset, error) {
	if len(page) == 0 {
		return &model.Changeset{Records: []model.Record{{Kind: model.ReindexRecord, Key: key}}}, nil
	}
	messages, err := r.Messages(ctx, store.Selection{IDs: model.IDsOf(page), Bodies: true, Attached: true})
	if err != nil {
		return nil, err
	}
	last := page[len(page)-1]
	changes := &model.Changeset{
		Reindexed: make([]model.Reindex, len(messages)),
		Records:   []model.Record{model.JSONRecord(model.ReindexRecord, key, progress{last.Date, last.ID})},
	}
	parallel.Each(ctx, len(messages), func(i int) {
		m := messages[i]
		changes.Reindexed[i] = model.Reindex{ID: m.ID, Facets: index.Facets(m), Words: index.Words(m)}
	})
	return changes, ctx.Err()
}
