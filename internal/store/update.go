package store

import (
	"context"
	"fmt"
	"slices"

	"github.com/skein/skein/internal/base/model"
)

// tracked is a back end's collection whose commits also write the change feed and the logs of the caches,
// and withdraw what was derived from lost text. A [Handle] gives out no other, so no writer can leave those out.
type tracked struct{ Collection }

func (t tracked) Update(ctx context.Context, plan Plan) error {
	return t.Collection.Update(ctx, func(ctx context.Context, r Reader) (*model.Changeset, error) {
		planned, err := plan(ctx, r)
		if err != nil || planned == nil || planned.Empty() {
			return nil, err
		}
		return withTracking(ctx, r, *planned)
	})
}

// withTracking returns the changeset with the records that describe it.
func withTracking(ctx context.Context, r Reader, c model.Changeset) (*model.Changeset, error) {
	for _, record := range c.Records {
		if !record.Kind.IsDeclared() {
			return nil, fmt.Errorf("the record kind %q has no rules; declare it in package model", record.Kind)
		}
	}
	c.Records = slices.DeleteFunc(slices.Clone(c.Records), isTrackingRecord)

	changes, err := changesIn(ctx, r, &c)
	if err != nil {
		return nil, fmt.Errorf("work out the changes for the feed: %w", err)
	}
	withdrawn, err := withdrawDerived(ctx, r, &c, changes)
	if err != nil {
		return nil, fmt.Errorf("withdraw derived vectors: %w", err)
	}
	c.Records = append(c.Records, withdrawn...)
	logs, err := cacheLogs(ctx, r, c.Records)
	if err != nil {
		return nil, fmt.Errorf("tell the caches: %w", err)
	}
	entries, err := extendFeed(ctx, r, changes)
	if err != nil {
		return nil, fmt.Errorf("extend the change feed: %w", err)
	}
	c.Records = slices.Concat(c.Records, logs, entries)
	return &c, nil
}

// isTrackingRecord reports whether only withTracking may write a record. Pruning may delete the feed's entries.
func isTrackingRecord(r model.Record) bool {
	switch r.Kind {
	case model.CacheLogRecord:
		return model.RecordKind(r.Key).Rules().Cache == model.Cached
	case model.FeedRecord:
		return r.Value != nil || r.Key == feedHeadKey
	}
	return false
}
