package audit

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

// pageEntries is small, since an entry of an import names hundreds of messages.
const pageEntries = 100

// A stored entry comes with its record, whose bytes the chain vouches for.
type stored struct {
	Entry
	record model.Record
}

// identity is the same for an entry wherever in a chain it stands.
func (s stored) identity() string {
	s.Seq, s.Previous = 0, ""
	return hashOf(model.JSONRecord(model.AuditRecord, "", s.Entry))
}

// pages yields the entries after one number and up to another. It stops at the first error.
func pages(ctx context.Context, r store.Reader, after, upTo int64) iter.Seq2[[]stored, error] {
	return func(yield func([]stored, error) bool) {
		for key := entryKey(after); key < entryKey(upTo); {
			records, err := r.Records(ctx, store.RecordQuery{Kind: model.AuditRecord, Scan: true, After: key, Limit: pageEntries})
			records = slices.DeleteFunc(records, func(r model.Record) bool { return r.Key > entryKey(upTo) })
			page := make([]stored, len(records))
			for i, record := range records {
				key = record.Key
				page[i].record = record
				if json.Unmarshal(record.Value, &page[i].Entry) != nil {
					err = fmt.Errorf("the audit log is broken: entry %s is not JSON", record.Key)
				}
			}
			if err != nil {
				yield(nil, err)
			}
			if err != nil || len(page) == 0 || !yield(page, nil) {
				return
			}
		}
	}
}

// Between yields the writes after one number and up to another. It stops at the first error.
func Between(ctx context.Context, r store.Reader, after, upTo int64) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		for page, err := range pages(ctx, r, after, upTo) {
			if err != nil {
				yield(Entry{}, err)
			}
			for _, s := range page {
				if !yield(s.Entry, nil) {
					return
				}
			}
		}
	}
}

// Continues reports whether one log begins with all of another.
func Continues(ctx context.Context, later, earlier store.Reader) (bool, error) {
	head, err := ReadHead(ctx, earlier)
	if err != nil {
		return false, err
	}
	return agree(ctx, later, earlier, head.Seq)
}

// agree reports whether two logs have the same entry under a number, and so all before it.
func agree(ctx context.Context, a, b store.Reader, seq int64) (bool, error) {
	q := store.RecordQuery{Kind: model.AuditRecord, Keys: []string{entryKey(seq)}}
	ours, err := a.Records(ctx, q)
	if err != nil {
		return false, err
	}
	theirs, err := b.Records(ctx, q)
	return slices.EqualFunc(ours, theirs, func(x, y model.Record) bool { return hashOf(x) == hashOf(y) }), err
}

// fork returns the number, up to most, of the last entry that two logs share.
func fork(ctx context.Context, a, b store.Reader, most int64) (shared int64, _ error) {
	for try := most; shared < most; try = (shared + most + 1) / 2 {
		switch same, err := agree(ctx, a, b, try); {
		case err != nil:
			return 0, err
		case same:
			shared = try
		default:
			most = try - 1
		}
	}
	return shared, nil
}

// Merge gives a log those entries of another that it lacks and that are wanted. As far as
// they continue it they are copied byte for byte, so that a kept hash still verifies and a
// break still shows. The rest join its end, with their own times and new numbers.
func Merge(ctx context.Context, from store.Reader, into store.Collection, wanted func(Entry) bool) error {
	m := &merge{into: into, has: map[string]bool{}}
	if err := m.compare(ctx, from); err != nil {
		return err
	}
	for page, err := range pages(ctx, from, m.shared, m.theirs.Seq) {
		if err != nil {
			return err
		}
		all := len(page)
		page = slices.DeleteFunc(page, func(s stored) bool { return !wanted(s.Entry) || len(m.has) > 0 && m.has[s.identity()] })
		m.inStep = m.inStep && len(page) == all
		if len(page) == 0 {
			continue
		}
		if err := m.add(ctx, page); err != nil {
			return err
		}
	}
	return nil
}

type merge struct {
	into store.Collection
	// ours is the end of into, as last seen, and theirs that of the other log.
	ours, theirs Head
	shared       int64
	// has holds the identities of the entries that into has after the shared ones.
	has map[string]bool
	// inStep says that into is a beginning of the other log.
	inStep bool
}

func (m *merge) compare(ctx context.Context, from store.Reader) (err error) {
	if m.theirs, err = ReadHead(ctx, from); err != nil {
		return err
	}
	if m.ours, err = ReadHead(ctx, m.into); err != nil {
		return err
	}
	if m.shared, err = fork(ctx, from, m.into, min(m.ours.Seq, m.theirs.Seq)); err != nil || m.shared == m.theirs.Seq {
		return err
	}
	m.inStep = m.shared == m.ours.Seq
	for page, err := range pages(ctx, m.into, m.shared, m.ours.Seq) {
		if err != nil {
			return err
		}
		for _, s := range page {
			m.has[s.identity()] = true
		}
	}
	return nil
}

func (m *merge) add(ctx context.Context, page []stored) error {
	var head Head
	err := m.into.Update(ctx, func(ctx context.Context, r store.Reader) (_ *model.Changeset, err error) {
		if head, err = ReadHead(ctx, r); err != nil {
			return nil, err
		}
		m.inStep = m.inStep && head == m.ours
		changes := &model.Changeset{}
		for _, s := range page {
			switch {
			case !m.inStep:
				s.record = head.extend(s.Entry)
			case s.Seq == m.theirs.Seq:
				head = m.theirs
			default:
				head = Head{s.Seq, hashOf(s.record)}
			}
			changes.Records = append(changes.Records, s.record)
		}
		changes.Records = append(changes.Records, head.record())
		return changes, nil
	})
	m.ours = head
	return err
}
