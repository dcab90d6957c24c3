package feed

import (
	"context"
	"time"

	"github.com/skein/skein/internal/store"
)

// Since returns the cursor before the first change that was committed at or after a time.
// complete is false if the feed may not reach back that far. The cursor is then at its oldest change.
func Since(ctx context.Context, c store.Collection, t time.Time) (cursor Cursor, complete bool, err error) {
	end, err := lockedEnd(ctx, c)
	if err != nil {
		return "", false, err
	}
	// This is a binary search over the changes' numbers. All up to low are older than t, or pruned.
	at := end
	var low int64
	hasOlder := false
	for high := end.Seq; low < high; {
		middle := low + (high-low)/2
		entries, err := store.FeedEntries(ctx, c, middle, 1)
		if err != nil {
			return "", false, err
		}
		switch {
		case len(entries) == 0:
			high = middle
		case entries[0].Time.Before(t):
			hasOlder = true
			low = entries[0].End().Seq
		default:
			at = entries[0].After
			high = min(middle, at.Seq)
		}
	}
	isBeginning := at == store.FeedPosition{}
	onlyOlderIsPruned := at.Seq > 0 && time.Since(t) <= store.FeedRetention
	return place{FeedPosition: at}.encode(), hasOlder || isBeginning || onlyOlderIsPruned, nil
}
