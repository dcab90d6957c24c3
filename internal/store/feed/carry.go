package feed

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

// CarryFollowers returns the records that let a collection's followers go on in a finished copy of it.
//
// The copy has a feed of its own, and only the ends of the two feeds mean the same. So a follower that is
// behind gets no record. Neither does one that reconciles, since it may have passed on more than a backup has.
func CarryFollowers(ctx context.Context, original, copied store.Reader) ([]model.Record, error) {
	followers, err := original.Records(ctx, store.RecordQuery{Kind: model.FollowerRecord, Scan: true})
	if err != nil || len(followers) == 0 {
		return nil, err
	}
	oldEnd, err := store.FeedEnd(ctx, original)
	if err != nil {
		return nil, err
	}
	newEnd, err := store.FeedEnd(ctx, copied)
	if err != nil {
		return nil, err
	}
	var records []model.Record
	for _, follower := range followers {
		var state store.FollowerState
		if err := json.Unmarshal(follower.Value, &state); err != nil {
			return nil, fmt.Errorf("read a follower's cursor: %w", err)
		}
		if state.Reconciles || !Cursor(state.Cursor).IsAt(oldEnd) {
			continue
		}
		state.Cursor = string(place{FeedPosition: newEnd}.encode())
		if state.Seq != suspended {
			state.Seq = newEnd.Seq
		}
		records = append(records, model.JSONRecord(model.FollowerRecord, follower.Key, state))
	}
	return records, nil
}
