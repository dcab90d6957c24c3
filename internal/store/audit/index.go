package audit

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

const (
	// blockEntries is how many consecutive writes share a summary. It is part of the store's format.
	blockEntries = 64
	// blocksPerCommit bounds the work of one transaction on an index that has fallen behind.
	blocksPerCommit = 8
	// indexEndKey names the record with the number of the last entry that the index covers.
	indexEndKey = "end"
)

// A summary describes one full block of the chain, so that [Find] can skip it unread.
// Its key is that of the block's last entry.
type summary struct {
	Earliest time.Time `json:"earliest"`
	Latest   time.Time `json:"latest"`
	// LatestSoFar covers all earlier blocks too. A restore appends old entries, so the chain is not in the order of time.
	LatestSoFar time.Time `json:"latest_so_far"`
	// These are sorted sets.
	Writers []string `json:"writers,omitempty"`
	Actions []string `json:"actions,omitempty"`
	Sources []string `json:"sources,omitempty"`
	Runs    []string `json:"runs,omitempty"`
}

func (s *summary) add(e Entry) {
	if s.Earliest.IsZero() || e.Time.Before(s.Earliest) {
		s.Earliest = e.Time
	}
	if e.Time.After(s.Latest) {
		s.Latest = e.Time
	}
	if e.Time.After(s.LatestSoFar) {
		s.LatestSoFar = e.Time
	}
	s.Writers = withName(s.Writers, e.By)
	s.Actions = withName(s.Actions, e.Action)
	s.Sources = withName(s.Sources, e.Source)
	s.Runs = withName(s.Runs, e.Run)
}

func withName(set []string, name string) []string {
	i, found := slices.BinarySearch(set, name)
	if found || name == "" {
		return set
	}
	return slices.Insert(set, i, name)
}

// next returns the empty summary of the following block.
func (s *summary) next() summary { return summary{LatestSoFar: s.LatestSoFar} }

func (s *summary) record(end int64) model.Record {
	return model.JSONRecord(model.AuditIndexRecord, entryKey(end), s)
}

// mayMatch reports whether some entry of the block may pass f.
func (s *summary) mayMatch(f Filter) bool {
	has := func(set []string, name string) bool { return name == "" || slices.Contains(set, name) }
	hasWriter := f.By == "" || slices.ContainsFunc(s.Writers, func(writer string) bool { return Names(f.By, writer) })
	inTime := !s.Latest.Before(f.After) && (f.Before.IsZero() || s.Earliest.Before(f.Before))
	return inTime && hasWriter && has(s.Actions, f.Action) && has(s.Sources, f.Source) && has(s.Runs, f.Run)
}

func readIndexEnd(ctx context.Context, r store.Reader) (int64, error) {
	return store.Get[int64](ctx, r, model.AuditIndexRecord, indexEndKey)
}

// nextSummaries returns the records that add to the index some of the full blocks, up to entry upTo, that it lacks.
// The index ends before a damaged entry: that must not stop writes, and [Verify] reports it.
func nextSummaries(ctx context.Context, r store.Reader, upTo int64) ([]model.Record, error) {
	end, err := readIndexEnd(ctx, r)
	if err != nil {
		return nil, err
	}
	block, err := store.Get[summary](ctx, r, model.AuditIndexRecord, entryKey(end))
	if err != nil {
		return nil, err
	}
	var records []model.Record
	for len(records) < blocksPerCommit && end+blockEntries <= upTo {
		entries, err := readPage(ctx, r, end, end+blockEntries)
		if errors.Is(err, errBroken) {
			break
		}
		if err != nil {
			return nil, err
		}
		block = block.next()
		for _, e := range entries {
			block.add(e.Entry)
		}
		end += blockEntries
		records = append(records, block.record(end))
	}
	if len(records) == 0 {
		return nil, nil
	}
	return append(records, model.JSONRecord(model.AuditIndexRecord, indexEndKey, end)), nil
}

// UpdateIndex indexes all of a chain. It takes no lock if that is done. [Append] keeps the index
// up to date, but catches up only slowly with a chain that was written in format 1.
func UpdateIndex(ctx context.Context, c store.Collection) error {
	head, err := ReadHead(ctx, c)
	if err != nil {
		return err
	}
	end, err := readIndexEnd(ctx, c)
	if err != nil {
		return err
	}
	for ; end+blockEntries <= head.Seq; end += blocksPerCommit * blockEntries {
		err := c.Update(ctx, func(ctx context.Context, r store.Reader) (*model.Changeset, error) {
			records, err := nextSummaries(ctx, r, head.Seq)
			return &model.Changeset{Records: records}, err
		})
		if err != nil {
			return fmt.Errorf("index the audit log: %w", err)
		}
	}
	return nil
}
