package audit

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

const (
	flushInterval = time.Second
	flushTimeout  = 15 * time.Second
	maxWaiting    = 50_000
	// pruningInterval is how often a flush looks for a collection's expired reads.
	pruningInterval = 24 * time.Hour
)

// ErrBehind refuses a read that could not be recorded.
var ErrBehind = errors.New("the audit log cannot be written; try again when the store takes writes")

// A ReadLog records reads in batches. They go to the system collection in the
// background, so that a reader waits for no writer.
type ReadLog struct {
	System store.Collection

	mu sync.Mutex
	// waiting holds the reads that are not written yet, by collection. count includes those that a flush has taken.
	waiting map[string][]Entry
	count   int
	// pruned says when each collection was last found to have no expired reads.
	pruned map[string]time.Time
}

// Add notes a read of a collection.
func (l *ReadLog) Add(collection string, e Entry) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.count >= maxWaiting {
		return ErrBehind
	}
	if l.waiting == nil {
		l.waiting = map[string][]Entry{}
	}
	e.Time = model.Now()
	l.waiting[collection] = append(l.waiting[collection], e)
	l.count++
	return nil
}

// Run flushes until ctx ends, and then once more. It returns an error if that leaves
// reads unrecorded.
func (l *ReadLog) Run(ctx context.Context, log *slog.Logger) error {
	flush := func() error {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), flushTimeout)
		defer cancel()
		return l.Flush(ctx)
	}
	ticks := time.Tick(flushInterval)
	for {
		select {
		case <-ticks:
			if err := flush(); err != nil {
				log.Warn("cannot write the audit log", "error", err)
			}
		case <-ctx.Done():
			if err := flush(); err != nil {
				return fmt.Errorf("the last reads are missing from the audit log: %w", err)
			}
			return nil
		}
	}
}

// Flush writes what is waiting, or else keeps it for the next time.
func (l *ReadLog) Flush(ctx context.Context) error {
	l.mu.Lock()
	batches := l.waiting
	l.waiting = map[string][]Entry{}
	l.mu.Unlock()
	if len(batches) == 0 {
		return nil
	}

	err := l.write(ctx, batches)

	l.mu.Lock()
	defer l.mu.Unlock()
	for collection, entries := range batches {
		if err == nil {
			l.count -= len(entries)
		} else {
			l.waiting[collection] = slices.Concat(entries, l.waiting[collection])
		}
	}
	return err
}

// write stores reads, and deletes some expired ones of the same collections, so that a store without a daemon stays bounded.
func (l *ReadLog) write(ctx context.Context, byCollection map[string][]Entry) error {
	var records []model.Record
	for collection, entries := range byCollection {
		deletions, err := l.expired(ctx, collection)
		if err != nil {
			return err
		}
		records = append(records, deletions...)
		records = append(records, batchRecords(collection, entries)...)
	}
	return store.Put(ctx, l.System, records...)
}

// expired is [expiredBatches], but does not look again soon after it has found none.
func (l *ReadLog) expired(ctx context.Context, collection string) ([]model.Record, error) {
	l.mu.Lock()
	due := time.Since(l.pruned[collection]) >= pruningInterval
	l.mu.Unlock()
	if !due {
		return nil, nil
	}
	deletions, err := expiredBatches(ctx, l.System, collection)
	if err != nil || len(deletions) > 0 {
		return deletions, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.pruned == nil {
		l.pruned = map[string]time.Time{}
	}
	l.pruned[collection] = time.Now()
	return nil, nil
}
