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
	AtMemories bool `json:"at_memories,omitempty"`
	// Last and Date are those of the last item that was listed. A memory needs no date.
	Last model.ID  `json:"last,omitzero"`
	Date time.Time `json:"date,omitzero"`
}

// next returns up to limit items, and the listing that goes on after them, which is nil at the end.
func (l *listing) next(ctx context.Context, c store.View, limit int) ([]model.Change, *listing, error) {
	if l.AtMemories {
		return l.nextMemories(ctx, c, limit)
	}
	page := store.Page{Limit: limit}
	if l.Last != model.None {
		page.Resume = &model.Message{ID: l.Last, Date: l.Date}
	}
	messages, err := c.List(ctx, page)
	if err != nil {
		return nil, nil, err
	}
	if len(messages) == 0 {
		return nil, &listing{AtMemories: true}, nil
	}
	changes := make([]model.Change, len(messages))
	for i, m := range messages {
		changes[i] = model.Change{Type: model.MessageAdded, ID: m.ID, Thread: m.Thread}
	}
	last := messages[len(messages)-1]
	return changes, &listing{Last: last.ID, Date: last.Date}, nil
}

func (l *listing) nextMemories(ctx context.Context, r store.Reader, limit int) ([]model.Change, *listing, error) {
	records, err := r.Records(ctx, store.RecordQuery{Kind: model.MemoryRecord, Scan: true, After: l.Last.String(), Limit: limit})
	if err != nil || len(records) == 0 {
		return nil, nil, err
	}
	changes := make([]model.Change, len(records))
	for i, record := range records {
		id, err := uuid.Parse(record.Key)
		if err != nil {
			return nil, nil, fmt.Errorf("read the memory %s: %w", record.Key, err)
		}
		changes[i] = model.Change{Type: model.MemoryWritten, ID: id}
	}
	return changes, &listing{AtMemories: true, Last: changes[len(changes)-1].ID}, nil
}
