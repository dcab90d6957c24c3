package audit

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

// Reads are stored in batches. A batch's key is its collection's prefix and a UUIDv7 with the time of
// its latest read, so the keys are in the order of time and a range of them is a range of time.

const (
	// ReadRetention is how long the log keeps a read. It covers a yearly review.
	ReadRetention = 400 * 24 * time.Hour

	// batchSpan bounds how much older than its batch's key a read is.
	batchSpan = time.Hour
	// batchesPerPruning bounds what one transaction deletes.
	batchesPerPruning = 500
	// uuidTimeChars is how much of a UUIDv7's text holds its time, in milliseconds.
	uuidTimeChars = len("01234567-89ab")
)

// ReadsPrefix begins the keys of the records that hold a collection's reads.
func ReadsPrefix(collection string) string { return model.Digest(collection) + "/" }

// readsBound sorts after the keys of a collection's batches from before t's millisecond, and before all its others.
func readsBound(collection string, t time.Time) string {
	ms := max(t.UnixMilli(), 0)
	return fmt.Sprintf("%s%08x-%04x", ReadsPrefix(collection), ms>>16, ms&0xffff)
}

// batchRecords returns the records that hold some reads of a collection.
func batchRecords(collection string, entries []Entry) []model.Record {
	entries = slices.Clone(entries)
	slices.SortStableFunc(entries, func(a, b Entry) int { return a.Time.Compare(b.Time) })
	var records []model.Record
	for len(entries) > 0 {
		n := 1
		for n < len(entries) && entries[n].Time.Sub(entries[0].Time) < batchSpan {
			n++
		}
		key := readsBound(collection, entries[n-1].Time) + uuid.Must(uuid.NewV7()).String()[uuidTimeChars:]
		records = append(records, model.JSONRecord(model.ReadsRecord, key, entries[:n]))
		entries = entries[n:]
	}
	return records
}

// expiredBatches returns the deletions of some of a collection's batches that are past their retention.
func expiredBatches(ctx context.Context, system store.Reader, collection string) ([]model.Record, error) {
	cutoff := readsBound(collection, model.Now().Add(-ReadRetention))
	batches, err := system.Records(ctx, store.RecordQuery{
		Kind: model.ReadsRecord, Scan: true, Prefix: ReadsPrefix(collection), Backward: true, After: cutoff, Limit: batchesPerPruning,
	})
	if err != nil {
		return nil, err
	}
	for i := range batches {
		batches[i].Value = nil
	}
	return batches, nil
}

// PruneReads deletes the reads of a collection that are older than [ReadRetention]. It takes no lock if there are none.
// A [ReadLog] prunes too, so this only matters for a collection that nobody reads.
func PruneReads(ctx context.Context, system store.Collection, collection string) error {
	for {
		deletions, err := expiredBatches(ctx, system, collection)
		if err != nil || len(deletions) == 0 {
			return err
		}
		if err := store.Put(ctx, system, deletions...); err != nil {
			return fmt.Errorf("prune the log of reads: %w", err)
		}
	}
}
