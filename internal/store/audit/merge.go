package audit

import (
	"context"
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

// Continues reports whether one log begins with all of another.
func Continues(ctx context.Context, later, earlier store.Reader) (bool, error) {
	head, err := ReadHead(ctx, earlier)
	if err != nil {
		return false, err
	}
	return agree(ctx, later, earlier, head.Seq)
}

// agree reports whether two logs have the same entry under a number. Each entry holds the
// hash of the one before, so they then have the same earlier entries too.
func agree(ctx context.Context, a, b store.Reader, seq int64) (bool, error) {
	q := store.RecordQuery{Kind: model.AuditRecord, Keys: []string{entryKey(seq)}}
	ours, err := a.Records(ctx, q)
	if err != nil {
		return false, err
	}
	theirs, err := b.Records(ctx, q)
	if err != nil {
		return false, err
	}
	return slices.EqualFunc(ours, theirs, func(x, y model.Record) bool { return hashOf(x) == hashOf(y) }), nil
}

// lastShared returns the number, up to most, of the last entry that two logs share. It is
// a binary search that tries most first, since one log usually continues the other.
func lastShared(ctx context.Context, a, b store.Reader, most int64) (int64, error) {
	var shared int64
	for try := most; shared < most; try = (shared + most + 1) / 2 {
		same, err := agree(ctx, a, b, try)
		if err != nil {
			return 0, err
		}
		if same {
			shared = try
		} else {
			most = try - 1
		}
	}
	return shared, nil
}

// Merge gives a log those entries of another that it lacks and that are wanted.
//
// As long as they continue the log, they are copied byte for byte, so that a kept hash still verifies and
// a break still shows. The rest are appended to its end, with their own times and new numbers.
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
		page = slices.DeleteFunc(page, func(s storedEntry) bool { return !wanted(s.Entry) || m.hasAlready(s) })
		if len(page) < all {
			m.verbatim = false
		}
		if len(page) == 0 {
			continue
		}
		if err := m.add(ctx, page); err != nil {
			return err
		}
	}
	return UpdateIndex(ctx, into)
}

type merge struct {
	into store.Collection
	// ours is the end of into, as last seen, and theirs that of the other log.
	ours, theirs Head
	// shared is the number of the last entry that both logs had at the start.
	shared int64
	// has holds the identities of the entries that into has after the shared ones.
	has map[string]bool
	// verbatim says that into is a beginning of the other log, so that entries can be copied as they are.
	verbatim bool
}

// identity is the same for an entry wherever in a chain it stands.
func (s storedEntry) identity() string {
	s.Seq = 0
	s.Previous = ""
	return hashOf(model.JSONRecord(model.AuditRecord, "", s.Entry))
}

func (m *merge) hasAlready(s storedEntry) bool { return len(m.has) > 0 && m.has[s.identity()] }

// compare finds where the logs part, and notes what into has after that.
func (m *merge) compare(ctx context.Context, from store.Reader) (err error) {
	m.theirs, err = ReadHead(ctx, from)
	if err != nil {
		return err
	}
	m.ours, err = ReadHead(ctx, m.into)
	if err != nil {
		return err
	}
	m.shared, err = lastShared(ctx, from, m.into, min(m.ours.Seq, m.theirs.Seq))
	if err != nil || m.shared == m.theirs.Seq {
		return err
	}
	m.verbatim = m.shared == m.ours.Seq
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

func (m *merge) add(ctx context.Context, page []storedEntry) error {
	var head Head
	err := m.into.Update(ctx, func(ctx context.Context, r store.Reader) (_ *model.Changeset, err error) {
		head, err = ReadHead(ctx, r)
		if err != nil {
			return nil, err
		}
		if head != m.ours { // Someone has written to into meanwhile.
			m.verbatim = false
		}
		changes := &model.Changeset{}
		for _, s := range page {
			switch {
			case !m.verbatim:
				s.record = head.extend(s.Entry)
			case s.Seq == m.theirs.Seq: // Their own head shows if their last entry was changed.
				head = m.theirs
			default:
				head = Head{s.Seq, hashOf(s.record)}
			}
			changes.Records = append(changes.Records, s.record)
		}
		changes.Records = append(changes.Records, head.record())
		return changes, nil
	})
	if err != nil {
		return err
	}
	m.ours = head
	return nil
}
