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

// maxBehind is how many changed messages and memories the last round may copy while the source's writers wait.
const maxBehind = 250

var (
	errOtherData  = errors.New("the target holds other data under that name, or has been written to since it was copied; name an empty store, or merge the two with `skein backup` and `skein restore`")
	errIncomplete = errors.New("this store holds an unfinished copy, and the target a whole one; finish the migration or restore that was interrupted")
)

// Copy makes the target's collections equal to the source's, even while the source is written to.
// Each of the target's must be empty, or an earlier copy.
//
// Neo4j has no snapshot to read. So Copy first compares everything, with no lock, and then
// follows the source's audit log until it is close behind. The last round holds the source's
// write lock, and makes the copy that of one moment.
func (t *Transfer) Copy(ctx context.Context) (report Report, _ error) {
	pairs, err := t.begin(ctx)
	if err != nil {
		return report, err
	}
	copiers, err := t.copyInBulk(ctx, pairs)
	if err != nil {
		return report, err
	}
	createdMeanwhile, err := t.pairs(ctx, pairs)
	if err != nil {
		return report, err
	}
	more, err := t.copyInBulk(ctx, createdMeanwhile)
	if err != nil {
		return report, err
	}
	copiers = append(copiers, more...)
	// A pending fetch is deleted only after its message is stored. Fetches are copied before the
	// last round of messages, so the copy has the one or the other.
	always := func(context.Context, store.Reader, model.Record, []byte) (bool, error) { return true, nil }
	report.Keys, err = t.mergeSystem(ctx, t.To.System(), always)
	if err != nil {
		return report, err
	}
	if err := each(ctx, copiers, (*copier).catchUp); err != nil {
		return report, err
	}
	if slices.ContainsFunc(copiers, func(c *copier) bool { return c.needsScrub }) {
		if err := t.To.Scrub(ctx); err != nil {
			return report, err
		}
	}
	for _, c := range copiers {
		report.Collections = append(report.Collections, &c.Tally)
	}
	return report, each(ctx, copiers, (*copier).finish)
}

// copyInBulk makes the first pass over some collections. It writes nothing unless all of their targets may be written to.
func (t *Transfer) copyInBulk(ctx context.Context, pairs []*pair) (copiers []*copier, _ error) {
	for _, p := range pairs {
		copiers = append(copiers, &copier{pair: p, source: t.From})
	}
	if err := each(ctx, copiers, (*copier).checkTarget); err != nil {
		return nil, err
	}
	return copiers, each(ctx, copiers, (*copier).compareAll)
}

// A copier copies one collection.
type copier struct {
	*pair
	source *store.Handle
	// reached is the number of the source's audit entry up to which all messages and memories have been copied.
	reached int64
	// hasText says that the target may hold messages from an earlier run or round.
	hasText bool
	// needsScrub says that some of those may have been forgotten since, so the target's files must be rewritten.
	needsScrub bool
}

// A moment is the source's state between two commits.
type moment struct {
	cursors values
	// revision is the collection's, and seq is the number of its last audit entry.
	revision, seq int64
	// forgetting says that a forgetting or a rollback is under way.
	forgetting bool
}

// whileLocked calls do while nobody writes to the source. Without the lock, a read may see half a commit.
func (c *copier) whileLocked(ctx context.Context, do func(now moment) error) error {
	return c.from.Update(ctx, func(ctx context.Context, r store.Reader) (*model.Changeset, error) {
		// The cursors are read first, so that none is ahead of its messages even if the lock is lost.
		// They are not read through r, whose transaction would not bring a cluster's later reads up to date.
		cursors, cursorsErr := valuesOf(ctx, c.from, allCursors)
		state, stateErr := r.State(ctx)
		head, headErr := audit.ReadHead(ctx, r)
		forgetting, err := forget.Unfinished(ctx, r)
		if err := cmp.Or(cursorsErr, stateErr, headErr, err); err != nil {
			return nil, err
		}
		return nil, do(moment{cursors, state.Revision, head.Seq, forgetting})
	})
}

func (c *copier) now(ctx context.Context) (now moment, _ error) {
	err := c.whileLocked(ctx, func(current moment) error {
		now = current
		return nil
	})
	return now, err
}

// checkTarget refuses a target that has anything which the source never had. Every write is in
// the audit log, so an earlier copy is one whose log the source's continues.
func (c *copier) checkTarget(ctx context.Context) error {
	c.to.guard = func(ctx context.Context, r store.Reader) error {
		continues, err := audit.Continues(ctx, c.from, r)
		if err != nil || continues {
			return err
		}
		return errOtherData
	}
	ours, err := audit.ReadHead(ctx, c.to)
	if err != nil {
		return err
	}
	resumed, err := IsUnfinished(ctx, c.to)
	if err != nil {
		return err
	}
	c.hasText = ours.Seq > 0
	c.needsScrub = resumed
	if c.hasText && c.Incomplete && !resumed {
		return errIncomplete
	}
	return c.to.guard(ctx, c.to)
}

// compareAll is the first pass, which takes no lock. It copies the tombstones
// early, so that even an interrupted copy keeps the forgotten out.
func (c *copier) compareAll(ctx context.Context) error {
	start, err := c.now(ctx)
	if err != nil {
		return err
	}
	c.reached = start.seq
	return inOrder(ctx, c.copyLog, c.copyEarlyKinds,
		func(ctx context.Context) error { return c.takeModel(ctx, true) },
		c.dropStrays, c.copyMessages, c.copyDerived,
		func(ctx context.Context) error {
			return c.copyKinds(ctx, append(model.CopyWithMessage.Kinds(), model.SightingRecord)...)
		},
		c.copyMemories)
}

func (c *copier) copyLog(ctx context.Context) error {
	defer func() { c.hasText = true }()
	return audit.Merge(ctx, c.from, c.to, func(e audit.Entry) bool {
		c.needsScrub = c.needsScrub || c.hasText && e.EndsJob()
		return true
	})
}

// catchUp copies in rounds until so little is left that a last one can be made under the source's lock.
// A forgetting that is under way is finished first, so the copy has none of the forgotten words and no job.
func (c *copier) catchUp(ctx context.Context) error {
	for done := false; !done; {
		if err := forget.Await(ctx, c.source, c.from); err != nil {
			return err
		}
		before, err := c.now(ctx)
		if err != nil {
			return err
		}
		if err := c.round(ctx, c.now); err != nil {
			return err
		}
		err = c.whileLocked(ctx, func(now moment) (err error) {
			done, err = c.lastRound(ctx, before, now)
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
func (c *copier) lastRound(ctx context.Context, before, now moment) (done bool, _ error) {
	behind, _, err := c.changes(ctx, c.reached, now.seq, maxBehind)
	if err != nil || len(behind) > maxBehind || now.forgetting {
		return false, err
	}
	if now.revision != before.revision {
		if err := c.round(ctx, func(context.Context) (moment, error) { return now, nil }); err != nil {
			return false, err
		}
	}
	if err := c.carryFollowers(ctx); err != nil {
		return false, err
	}
	return true, c.putCursors(ctx, now.cursors)
}

// round copies what has changed.
func (c *copier) round(ctx context.Context, present func(context.Context) (moment, error)) error {
	now, err := present(ctx)
	if err != nil {
		return err
	}
	return inOrder(ctx, c.copyLog, c.copyEarlyKinds,
		func(ctx context.Context) error { return c.follow(ctx, now) },
		func(ctx context.Context) error { return c.copyKinds(ctx, model.CopyEachRound.Kinds()...) },
		c.copyLinks)
}
