package feed

import (
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

// A listing stands in for the changes that the feed does not have. It goes through the messages and then the
// memories, without a lock: whatever changes meanwhile is in the feed, which the reader gets afterwards.
type listing struct {
	AtMemories bool
	// Last and Date are those of the last item that was listed. A memory needs no date.
	Last model.ID
	Date time.Time
}

// list returns up to limit items of p's listing, and the place after them. That has no listing at the end.
func (p place) list(ctx context.Context, c store.View, limit int) ([]Change, place, error) {
	if p.Listing.AtMemories {
		return p.listMemories(ctx, c, limit)
	}
	page := store.Page{Limit: limit}
	if p.Listing.Last != model.None {
		page.Resume = &model.Message{ID: p.Listing.Last, Date: p.Listing.Date}
	}
	messages, err := c.List(ctx, page)
	if err != nil {
		return nil, place{}, err
	}
	if len(messages) == 0 {
		p.Listing = &listing{AtMemories: true}
	}
	changes := make([]Change, len(messages))
	for i, m := range messages {
		p.Listing = &listing{Last: m.ID, Date: m.Date}
		changes[i] = Change{Change: model.Change{Type: model.MessageAdded, ID: m.ID, Thread: m.Thread}, Next: p.encode()}
	}
	return changes, p, nil
}

func (p place) listMemories(ctx context.Context, r store.Reader, limit int) ([]Change, place, error) {
	query := store.RecordQuery{Kind: model.MemoryRecord, Scan: true, After: p.Listing.Last.String(), Limit: limit}
	records, err := r.Records(ctx, query)
	if err != nil {
		return nil, place{}, err
	}
	if len(records) == 0 {
		p.Listing = nil
	}
	changes := make([]Change, len(records))
	for i, record := range records {
		id, err := uuid.Parse(record.Key)
		if err != nil {
			return nil, place{}, fmt.Errorf("read the memory %s: %w", record.Key, err)
		}
		p.Listing = &listing{AtMemories: true, Last: id}
		changes[i] = Change{Change: model.Change{Type: model.MemoryWritten, ID: id}, Next: p.encode()}
	}
	return changes, p, nil
}
