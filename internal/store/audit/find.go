package audit

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

// These many summaries of writes, or batches of reads, are fetched at a time.
const (
	summariesPerRead = 32
	batchesPerRead   = 64
)

// A Filter selects entries. An empty field selects all.
type Filter struct {
	NoReads, NoWrites bool
	// By is an agent's name or a key's id.
	By, Trace, Run, Source, Action string
	// ID is that of a message or key.
	ID string
	// After is inclusive and Before exclusive.
	After, Before time.Time
	// Limit keeps the latest so many, if it is above 0.
	Limit int
}

func (f Filter) passes(e Entry) bool {
	is := func(wanted, value string) bool { return wanted == "" || wanted == value }
	byWriter := f.By == "" || Names(f.By, e.By)
	hasID := f.ID == "" || slices.Contains(e.IDs, f.ID) || slices.Contains(e.Removed, f.ID)
	inTime := !e.Time.Before(f.After) && (f.Before.IsZero() || e.Time.Before(f.Before))
	sameFields := is(f.Action, e.Action) && is(f.Run, e.Run) && is(f.Source, e.Source) && is(f.Trace, e.Trace)
	return byWriter && hasID && inTime && sameFields
}

// Find returns the entries of a collection's log that pass f, oldest first.
// It reads from the end, and stops where no older entry can be among them.
func Find(ctx context.Context, c, system store.View, f Filter) ([]Entry, error) {
	s := &search{Filter: f, found: []Entry{}}
	if !f.NoReads {
		if err := s.findReads(ctx, system, c.Name()); err != nil {
			return nil, err
		}
	}
	if !f.NoWrites {
		if err := s.findWrites(ctx, c); err != nil {
			return nil, err
		}
	}
	s.trim()
	slices.Reverse(s.found)
	return s.found, nil
}

// A search collects entries from the latest down. Once it has Limit of them, it raises After to the oldest of those.
type search struct {
	Filter
	found []Entry
}

// consider takes those that pass of some entries, which are in the order in which they were logged.
func (s *search) consider(entries []Entry) {
	for _, e := range slices.Backward(entries) {
		if s.passes(e) {
			s.found = append(s.found, e)
		}
	}
	if s.Limit > 0 && len(s.found) >= s.Limit {
		s.trim()
		s.After = s.found[s.Limit-1].Time
	}
}

func (s *search) trim() {
	slices.SortStableFunc(s.found, func(a, b Entry) int { return b.Time.Compare(a.Time) })
	if s.Limit > 0 && len(s.found) > s.Limit {
		s.found = s.found[:s.Limit]
	}
}

// findWrites goes through the chain's blocks from the last. It reads each that has no summary, or whose summary may match.
func (s *search) findWrites(ctx context.Context, r store.Reader) error {
	last, err := lastNumber(ctx, r)
	if err != nil {
		return err
	}
	blocks := (last + blockEntries - 1) / blockEntries
	var summaries map[string]*summary
	for i := range blocks {
		end := (blocks - i) * blockEntries
		if i%summariesPerRead == 0 {
			summaries, err = readSummaries(ctx, r, end)
			if err != nil {
				return err
			}
		}
		block := summaries[entryKey(end)]
		if block != nil && block.LatestSoFar.Before(s.After) {
			return nil
		}
		if block != nil && !block.mayMatch(s.Filter) {
			continue
		}
		var entries []Entry
		for e, err := range Between(ctx, r, end-blockEntries, end) {
			if err != nil {
				return err
			}
			entries = append(entries, e)
		}
		s.consider(entries)
	}
	return nil
}

// lastNumber returns the number of the last stored entry. It does not ask the head, so that a damaged head hides no entry.
func lastNumber(ctx context.Context, r store.Reader) (int64, error) {
	last, err := r.Records(ctx, store.RecordQuery{Kind: model.AuditRecord, Scan: true, Backward: true, After: headKey, Limit: 1})
	if err != nil || len(last) == 0 {
		return 0, err
	}
	number, err := strconv.ParseInt(last[0].Key, 10, 64)
	if err != nil {
		return 0, fmt.Errorf("%w: entry %s is damaged", errBroken, last[0].Key)
	}
	return number, nil
}

// readSummaries returns, by key, the stored summaries of the block that ends at an entry and of some before it.
func readSummaries(ctx context.Context, r store.Reader, end int64) (map[string]*summary, error) {
	var keys []string
	for ; end > 0 && len(keys) < summariesPerRead; end -= blockEntries {
		keys = append(keys, entryKey(end))
	}
	return store.GetAll[summary](ctx, r, model.AuditIndexRecord, keys...)
}

// findReads goes through the batches of reads from the latest that may be in the filter's time.
func (s *search) findReads(ctx context.Context, system store.Reader, collection string) error {
	q := store.RecordQuery{
		Kind: model.ReadsRecord, Scan: true, Prefix: ReadsPrefix(collection), Backward: true, Limit: batchesPerRead,
	}
	if !s.Before.IsZero() {
		q.After = readsBound(collection, s.Before.Add(batchSpan+time.Millisecond))
	}
	for {
		batches, err := system.Records(ctx, q)
		if err != nil {
			return err
		}
		for _, batch := range batches {
			if batch.Key < readsBound(collection, s.After) {
				return nil
			}
			var entries []Entry
			if err := json.Unmarshal(batch.Value, &entries); err != nil {
				return fmt.Errorf("read the audit record %s: %w", batch.Key, err)
			}
			s.consider(entries)
			q.After = batch.Key
		}
		if len(batches) < q.Limit {
			return nil
		}
	}
}
