package recall

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/skein/skein/internal/model"
	"github.com/skein/skein/internal/store"
)

// Rejects returns the items that could not be read, oldest first.
func Rejects(ctx context.Context, r store.Reader) ([]model.Reject, error) {
	records, err := r.Records(ctx, store.RecordQuery{Kind: model.RejectRecord, Scan: true})
	if err != nil {
		return nil, err
	}
	rejects := make([]model.Reject, len(records))
	for i, record := range records {
		if err := json.Unmarshal(record.Value, &rejects[i]); err != nil {
			return nil, fmt.Errorf("read reject %s: %w", record.Key, err)
		}
	}
	// Shorter places first puts line 9 before line 10.
	slices.SortFunc(rejects, func(a, b model.Reject) int {
		return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(len(a.Place), len(b.Place)), cmp.Compare(a.Place, b.Place))
	})
	return rejects, nil
}
