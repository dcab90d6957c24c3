package forget

import (
	"context"
	"encoding/json"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/audit"
)

// ClearRejects empties a collection's list of rejects.
func ClearRejects(ctx context.Context, c store.Collection) error {
	return c.Update(ctx, func(ctx context.Context, r store.Reader) (*model.Changeset, error) {
		changes := &model.Changeset{}
		if _, err := planRejects(ctx, r, func(model.Reject) bool { return true }, changes); err != nil {
			return nil, err
		}
		return changes, audit.Append(ctx, r, changes, audit.Entry{Actor: audit.Actor{By: audit.Local}, Action: "clear rejects"})
	})
}

// planRejects adds the removal of some rejects to changes, and returns their number.
func planRejects(ctx context.Context, r store.Reader, erased func(model.Reject) bool, changes *model.Changeset) (int, error) {
	n := 0
	for record, err := range store.EachRecord(ctx, r, model.RejectRecord, "") {
		if err != nil {
			return 0, err
		}
		var reject model.Reject
		if err := json.Unmarshal(record.Value, &reject); err != nil {
			return 0, err
		}
		if erased(reject) {
			n++
			changes.Records = append(changes.Records, model.Record{Kind: model.RejectRecord, Key: record.Key})
		}
	}
	return n, nil
}
