package store

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"

	"github.com/skein/skein/internal/base/model"
)

// Scan decodes the JSON records of a kind whose keys start with prefix.
func Scan[T any](ctx context.Context, r Reader, kind model.RecordKind, prefix string) ([]T, error) {
	records, err := r.Records(ctx, RecordQuery{Kind: kind, Scan: true, Prefix: prefix})
	if err != nil {
		return nil, err
	}
	values := make([]T, len(records))
	for i, record := range records {
		if err := json.Unmarshal(record.Value, &values[i]); err != nil {
			return nil, fmt.Errorf("read the %s record %s: %w", kind, record.Key, err)
		}
	}
	return values, nil
}

// Put writes records that depend on nothing stored.
func Put(ctx context.Context, c Collection, records ...model.Record) error {
	return c.Update(ctx, func(context.Context, Reader) (*model.Changeset, error) {
		return &model.Changeset{Records: records}, nil
	})
}

// Deletions returns the records that delete those of a kind whose keys start with prefix. A limit of 0 means all.
func Deletions(ctx context.Context, r Reader, kind model.RecordKind, prefix string, limit int) ([]model.Record, error) {
	records, err := r.Records(ctx, RecordQuery{Kind: kind, Scan: true, Prefix: prefix, Limit: limit})
	for i := range records {
		records[i].Value = nil
	}
	return records, err
}

// RecordPages yields the records of a kind whose keys start with prefix, in order, up to
// size at a time. It stops at the first error.
func RecordPages(ctx context.Context, r Reader, kind model.RecordKind, prefix string, size int) iter.Seq2[[]model.Record, error] {
	return func(yield func([]model.Record, error) bool) {
		q := RecordQuery{Kind: kind, Scan: true, Prefix: prefix, Limit: size}
		for {
			page, err := r.Records(ctx, q)
			if err != nil {
				yield(nil, err)
				return
			}
			if len(page) == 0 {
				return
			}
			q.After = page[len(page)-1].Key
			if !yield(page, nil) || len(page) < size {
				return
			}
		}
	}
}

// EachRecord is [RecordPages], a record at a time.
func EachRecord(ctx context.Context, r Reader, kind model.RecordKind, prefix string) iter.Seq2[model.Record, error] {
	return func(yield func(model.Record, error) bool) {
		for page, err := range RecordPages(ctx, r, kind, prefix, 200) {
			if err != nil {
				yield(model.Record{}, err)
				return
			}
			for _, record := range page {
				if !yield(record, nil) {
					return
				}
			}
		}
	}
}

// Get decodes one JSON record. An absent one gives the zero T.
func Get[T any](ctx context.Context, r Reader, kind model.RecordKind, key string) (value T, _ error) {
	found, err := GetAll[T](ctx, r, kind, key)
	if err != nil || found[key] == nil {
		return value, err
	}
	return *found[key], nil
}

// GetAll decodes those of the named JSON records that exist.
func GetAll[T any](ctx context.Context, r Reader, kind model.RecordKind, keys ...string) (map[string]*T, error) {
	byKey := map[string]*T{}
	if len(keys) == 0 {
		return byKey, nil
	}
	records, err := r.Records(ctx, RecordQuery{Kind: kind, Keys: keys})
	if err != nil {
		return nil, err
	}
	for _, record := range records {
		value := new(T)
		if err := json.Unmarshal(record.Value, value); err != nil {
			return nil, fmt.Errorf("read the %s record %s: %w", kind, record.Key, err)
		}
		byKey[record.Key] = value
	}
	return byKey, nil
}
