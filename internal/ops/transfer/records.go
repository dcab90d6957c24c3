package transfer

import (
	"bytes"
	"context"
	"maps"
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

const pageRecords = 250

// eachPage calls visit with the records of a kind whose keys start with prefix, some at a time.
func eachPage(ctx context.Context, r store.Reader, kind model.RecordKind, prefix string, visit func([]model.Record) error) error {
	for page, err := range store.RecordPages(ctx, r, kind, prefix, pageRecords) {
		if err != nil {
			return err
		}
		if err := visit(page); err != nil {
			return err
		}
	}
	return nil
}

// values holds the values of some records by their keys.
type values map[string][]byte

func valuesOf(ctx context.Context, r store.Reader, q store.RecordQuery) (values, error) {
	records, err := r.Records(ctx, q)
	if err != nil {
		return nil, err
	}
	found := make(values, len(records))
	for _, record := range records {
		found[record.Key] = record.Value
	}
	return found, nil
}

// changesTo returns the records that turn v into wanted.
func (v values) changesTo(wanted values, kind model.RecordKind) (records []model.Record) {
	for _, key := range model.Union(slices.Collect(maps.Keys(v)), slices.Collect(maps.Keys(wanted))) {
		if !bytes.Equal(v[key], wanted[key]) {
			records = append(records, model.Record{Kind: kind, Key: key, Value: wanted[key]})
		}
	}
	return records
}

func keysOf(records []model.Record) []string {
	keys := make([]string, len(records))
	for i, r := range records {
		keys[i] = r.Key
	}
	return keys
}

// A choice says whether a source's record is to be written, given the target's value or nil.
// r is the target, under its lock.
type choice func(ctx context.Context, r store.Reader, theirs model.Record, ours []byte) (bool, error)

func ifAbsent(_ context.Context, _ store.Reader, _ model.Record, ours []byte) (bool, error) {
	return ours == nil, nil
}

// copyChosen writes those of a source's records that differ from the target's and are chosen.
func copyChosen(
	ctx context.Context, from store.Reader, to store.Collection, kind model.RecordKind, prefix string, choose choice,
) error {
	return eachPage(ctx, from, kind, prefix, func(page []model.Record) error {
		return to.Update(ctx, func(ctx context.Context, r store.Reader) (*model.Changeset, error) {
			ours, err := valuesOf(ctx, r, store.RecordQuery{Kind: kind, Keys: keysOf(page)})
			if err != nil {
				return nil, err
			}
			changes := &model.Changeset{}
			for _, theirs := range page {
				if bytes.Equal(theirs.Value, ours[theirs.Key]) {
					continue
				}
				chosen, err := choose(ctx, r, theirs, ours[theirs.Key])
				if err != nil {
					return nil, err
				}
				if chosen {
					changes.Records = append(changes.Records, theirs)
				}
			}
			return changes, nil
		})
	})
}
