package transfer

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/govern/forget"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/audit"
)

// mostBehind is how many changed messages a mirror copies while the source's writers wait.
const mostBehind = 250

var (
	errOtherData  = errors.New("the target holds other data under that name, or has been written to since it was copied; name an empty store, or merge the two with `skein backup` and `skein restore`")
	errIncomplete = errors.New("this store holds an unfinished copy, and the target a whole one; finish the migration or restore that was interrupted")
)

// Copy makes the target's collections what the source's are, also while those are written to.
// Each must be empty, or an earlier copy.
//
// Neo4j has no snapshot to read. So a mirror first compares everything, with no lock, and then
// follows the source's audit log until it is close behind. The last round holds the source's
// write lock, and makes the copy that of one moment.
func (t *Transfer) Copy(ctx context.Context) (report Report, _ error) {
	pairs, err := t.begin(ctx)
	if err != nil {
		return report, err
	}
	mirrors, err := t.copyInBulk(ctx, pairs)
	if err != nil {
		return report, err
	}
	if pairs, err = t.pairs(ctx, pairs); err != nil {
		return report, err
	}
	latecomers, err := t.copyInBulk(ctx, pairs)
	if err != nil {
		return report, err
	}
	mirrors = append(mirrors, latecomers...)
	// An item to fetch goes only after its message has come, so in this order the copy has either.
	always := func(context.Context, store.Reader, model.Record, []byte) (bool, error) { return true, nil }
	if report.Keys, err = t.mergeSystem(ctx, t.To.System(), always); err != nil {
		return report, err
	}
	if err := each(ctx, mirrors, (*mirror).settle); err != nil {
		return report, err
	}
	if slices.ContainsFunc(mirrors, func(m *mirror) bool { return m.scrubs }) {
		if err := t.To.Scrub(ctx); err != nil {
			return report, err
		}
	}
	for _, m := range mirrors {
		report.Collections = append(report.Collections, &m.Tally)
	}
	return report, each(ctx, mirrors, (*mirror).finish)
}

// copyInBulk writes nothing unless every target may be written to.
func (t *Transfer) copyInBulk(ctx context.Context, pairs []*pair) (mirrors []*mirror, _ error) {
	for _, p := range pairs {
		mirrors = append(mirrors, &mirror{pair: p, source: t.From})
	}
	if err := each(ctx, mirrors, (*mirror).admit); err != nil {
		return nil, err
	}
	return mirrors, each(ctx, mirrors, (*mirror).compareAll)
}

// A mirror copies one collection.
type mirror struct {
	*pair
	source *store.Handle
	// reached is the number of the source's audit entry up to which all messages have been copied.
	reached int64
	// hasText says that the target may have some, and scrubs that some of that may have been forgotten.
	hasText, scrubs bool
}

// A moment is the source's state between two commits.
type moment struct {
	cursors       values
	revision, seq int64
	forgetting    bool
}

// hold calls do while nobody writes to the source. Without the lock, a read may see half a commit.
func (m *mirror) hold(ctx context.Context, do func(now moment) error) error {
	return m.from.Update(ctx, func(ctx context.Context, r store.Reader) (*model.Changeset, error) {
		// The cursors are read first, so that none is ahead of its messages even if the lock is lost.
		// They are not read through r, whose transaction would not bring a cluster's later reads up to date.
		cursors, cursorsErr := valuesOf(ctx, m.from, allCursors)
		state, stateErr := r.State(ctx)
		head, headErr := audit.ReadHead(ctx, r)
		forgetting, err := forget.Unfinished(ctx, r)
		if err := cmp.Or(cursorsErr, stateErr, headErr, err); err != nil {
			return nil, err
		}
		return nil, do(moment{cursors, state.Revision, head.Seq, forgetting})
	})
}

func (m *mirror) now(ctx context.Context) (now moment, _ error) {
	err := m.hold(ctx, func(held moment) error {
		now = held
		return nil
	})
	return now, err
}

// admit refuses a target that has anything which the source never had. Every write is in
// the audit log, so an earlier copy is one whose log the source's continues.
func (m *mirror) admit(ctx context.Context) error {
	m.to.guard = func(ctx context.Context, r store.Reader) error {
		if continues, err := audit.Continues(ctx, m.from, r); err != nil || continues {
			return err
		}
		return errOtherData
	}
	ours, err := audit.ReadHead(ctx, m.to)
	if err != nil {
		return err
	}
	resumed, err := IsUnfinished(ctx, m.to)
	if err != nil {
		return err
	}
	m.hasText = ours.Seq > 0
	m.scrubs = resumed
	if m.hasText && m.Incomplete && !resumed {
		return errIncomplete
	}
	return m.to.guard(ctx, m.to)
}

// compareAll takes the tombstones early, so that even an interrupted copy keeps the forgotten out.
func (m *mirror) compareAll(ctx context.Context) error {
	start, err := m.now(ctx)
	if err != nil {
		return err
	}
	m.reached = start.seq
	return inOrder(ctx, m.copyLog, m.copyEarlyKinds,
		func(ctx context.Context) error { return m.takeModel(ctx, true) },
		m.dropStrays, m.copyMessages,
		func(ctx context.Context) error {
			return m.copyKinds(ctx, append(model.CopyWithMessage.Kinds(), model.SightingRecord)...)
		})
}

func (m *mirror) copyLog(ctx context.Context) error {
	defer func() { m.hasText = true }()
	return audit.Merge(ctx, m.from, m.to, func(e audit.Entry) bool {
		m.scrubs = m.scrubs || m.hasText && e.EndsJob()
		return true
	})
}

// settle catches up with the source until one round can be made under its lock. A forgetting
// that is under way is finished first, so the copy has none of its words and no job.
func (m *mirror) settle(ctx context.Context) error {
	for settled := false; !settled; {
		if err := forget.Await(ctx, m.source, m.from); err != nil {
			return err
		}
		before, err := m.now(ctx)
		if err == nil {
			err = m.round(ctx, m.now)
		}
		if err != nil {
			return err
		}
		err = m.hold(ctx, func(now moment) (err error) {
			settled, err = m.lastRound(ctx, before, now)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// lastRound does nothing if there is too much to do. It writes the cursors last, so that
// an interrupted copy skips no mail.
func (m *mirror) lastRound(ctx context.Context, before, now moment) (done bool, _ error) {
	if behind, _, err := m.changes(ctx, m.reached, now.seq, mostBehind); err != nil || len(behind) > mostBehind || now.forgetting {
		return false, err
	}
	if now.revision != before.revision {
		if err := m.round(ctx, func(context.Context) (moment, error) { return now, nil }); err != nil {
			return false, err
		}
	}
	return true, m.putCursors(ctx, now.cursors)
}

// round copies what has changed. The memories come after the messages that they rest on.
func (m *mirror) round(ctx context.Context, present func(context.Context) (moment, error)) error {
	now, err := present(ctx)
	if err != nil {
		return err
	}
	return inOrder(ctx, m.copyLog, m.copyEarlyKinds,
		func(ctx context.Context) error { return m.follow(ctx, now) },
		m.copyMemories,
		func(ctx context.Context) error { return m.copyKinds(ctx, model.CopyEachRound.Kinds()...) },
		m.copyLinks)
}
