// Package forget removes messages, with all that derives from them.
package forget

import (
	"context"
	"fmt"
	"slices"

	"github.com/google/uuid"

	"github.com/skein/skein/internal/audit"
	"github.com/skein/skein/internal/model"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/threading"
)

const batchMessages = 500

// Unsighted returns the messages whose last sighting the named source has removed.
func Unsighted(ctx context.Context, r store.Reader, source string) ([]model.ID, error) {
	records, err := r.Records(ctx, store.RecordQuery{Kind: model.UnsightedRecord, Scan: true})
	if err != nil {
		return nil, err
	}
	var ids []model.ID
	for _, record := range records {
		id, err := uuid.Parse(record.Key)
		if err != nil {
			return nil, fmt.Errorf("read the record %s: %w", record.Key, err)
		}
		if string(record.Value) == source {
			ids = append(ids, id)
		}
	}
	return ids, nil
}

// IfUnsighted removes those of the messages that still have no sighting, and
// returns their number. Their replies stay in one thread, under a placeholder.
func IfUnsighted(ctx context.Context, c store.Collection, ids []model.ID) (removed int, _ error) {
	for batch := range slices.Chunk(ids, batchMessages) {
		var changes *model.Changeset
		err := c.Update(ctx, func(ctx context.Context, r store.Reader) (*model.Changeset, error) {
			messages, err := r.Messages(ctx, store.Selection{IDs: batch})
			if err != nil {
				return nil, err
			}
			messages = slices.DeleteFunc(messages, func(m *model.Message) bool { return len(m.Sightings) > 0 })
			changes = &model.Changeset{}
			for _, m := range messages {
				changes.Records = append(changes.Records, model.Record{Kind: model.UnsightedRecord, Key: m.ID.String()})
			}
			if _, err = threading.Plan(ctx, r, model.NamespaceOf(c.Name()), threading.Edit{Removed: messages}, changes); err != nil {
				return nil, err
			}
			return changes, audit.Append(ctx, r, changes, audit.Entry{Actor: audit.Actor{By: audit.Local}, Action: "remove deleted"})
		})
		if err != nil {
			return removed, err
		}
		removed += len(changes.DropMessages)
	}
	return removed, nil
}
