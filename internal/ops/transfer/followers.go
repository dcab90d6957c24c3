package transfer

import (
	"context"
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/feed"
)

// carryFollowers lets the source's followers, such as outgoing webhooks, go on in the copy. The caller holds the source's lock.
func (c *copier) carryFollowers(ctx context.Context) error {
	return c.to.Update(ctx, func(ctx context.Context, ours store.Reader) (*model.Changeset, error) {
		records, err := feed.CarryFollowers(ctx, c.from, ours)
		return &model.Changeset{Records: records}, err
	})
}

// carryFollowers leaves alone a follower that the target has already, since it may have changes yet to deliver.
func (r *restoration) carryFollowers(ctx context.Context) error {
	return r.to.Update(ctx, func(ctx context.Context, ours store.Reader) (*model.Changeset, error) {
		records, err := feed.CarryFollowers(ctx, r.from, ours)
		if err != nil {
			return nil, err
		}
		stored, err := valuesOf(ctx, ours, store.RecordQuery{Kind: model.FollowerRecord, Scan: true})
		if err != nil {
			return nil, err
		}
		absent := slices.DeleteFunc(records, func(record model.Record) bool { return stored[record.Key] != nil })
		return &model.Changeset{Records: absent}, nil
	})
}
