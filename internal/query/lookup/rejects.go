package lookup

import (
	"cmp"
	"context"
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

// Rejects returns the items that could not be read, oldest first.
func Rejects(ctx context.Context, r store.Reader) ([]model.Reject, error) {
	rejects, err := store.Scan[model.Reject](ctx, r, model.RejectRecord, "")
	if err != nil {
		return nil, err
	}
	// Comparing the length of places first puts line 9 before line 10.
	slices.SortFunc(rejects, func(a, b model.Reject) int {
		return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(len(a.Place), len(b.Place)), cmp.Compare(a.Place, b.Place))
	})
	return rejects, nil
}
