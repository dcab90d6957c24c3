package audit

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

const (
	flushInterval = time.Second
	flushTimeout  = 15 * time.Second
	maxWaiting    = 50_000
)

// ErrBehind refuses a read that could not be recorded.
var ErrBehind = errors.New("the audit log cannot be written; try again when the store takes writes")

// A ReadLog records reads in batches. They go to the system collection in the
// background, so that a reader waits for no writer.
type ReadLog struct {
	System store.Collection

	mu      sync.Mutex
	waiting map[string][]Entry
	count   int
}

// ReadsPrefix begins the keys of the records that hold a collection's reads.
func ReadsPrefix(collection string) string { return model.Digest(collection) + "/" }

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
	l.waiting[collection], l.count = append(l.waiting[collection], e), l.count+1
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
	for ticks := time.Tick(flushInterval); ; {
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

	var records []model.Record
	for collection, entries := range batches {
		// A UUIDv7 keeps the batches in the order of time.
		records = append(records, model.JSONRecord(model.ReadsRecord, ReadsPrefix(collection)+uuid.Must(uuid.NewV7()).String(), entries))
	}
	err := store.Put(ctx, l.System, records...)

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
