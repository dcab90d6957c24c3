package transfer

import (
	"context"
	"maps"
	"slices"

	"github.com/google/uuid"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/govern/forget"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/audit"
)

// Restore gives the target what only the source, a backup, has. What the target has stays as it
// is, and what either has forgotten stays forgotten. Others may write to the target meanwhile:
// each commit asks, under the lock, what has been forgotten by then.
func (t *Transfer) Restore(ctx context.Context) (Report, error) { return t.restore(ctx, false) }

// Rehearse returns what [Transfer.Restore] would report, and writes nothing.
func (t *Transfer) Rehearse(ctx context.Context) (Report, error) { return t.restore(ctx, true) }

func (t *Transfer) restore(ctx context.Context, rehearsal bool) (report Report, _ error) {
	pairs, err := t.begin(ctx)
	if err != nil {
		return report, err
	}
	run := uuid.Must(uuid.NewV7()).String()
	all := make([]*restoration, len(pairs))
	for i, p := range pairs {
		p.to.rehearsal, all[i] = rehearsal, &restoration{pair: p, transfer: t, run: run}
		report.Collections = append(report.Collections, &p.Tally)
	}
	if err := each(ctx, all, (*restoration).restore); err != nil {
		return report, err
	}
	to := t.To.System()
	if rehearsal {
		to = &target{Collection: to, rehearsal: true}
	}
	// An item to fetch holds its message's words, and no tombstone could tell them.
	forgotten := slices.ContainsFunc(all, (*restoration).forgotSince)
	unlessForgotten := func(context.Context, store.Reader, model.Record, []byte) (bool, error) { return !forgotten, nil }
	report.Keys, err = t.mergeSystem(ctx, to, restoreChoice(map[model.RecordKind]choice{model.FetchRecord: unlessForgotten}))
	return report, err
}

// A restoration restores one collection.
type restoration struct {
	*pair
	transfer *Transfer
	run      string

	// history is what the target has forgotten and the backup has not, by its log.
	history *audit.History
	// moreTombstones says that the target had some that the backup lacks when the restore began.
	moreTombstones bool
	// awaited holds the sources of the backup's memories, and whether a rehearsal has let each in.
	awaited map[model.ID]bool
}

// restore takes the log first, so that an empty target gets the very same chain, and the
// cursors after their messages.
func (r *restoration) restore(ctx context.Context) error {
	err := inOrder(ctx, r.finishJobs,
		func(ctx context.Context) error {
			return audit.Merge(ctx, r.from, r.to, func(audit.Entry) bool { return true })
		},
		r.adoptForgettings,
		func(ctx context.Context) error { return r.catchUp(ctx, r.to) }, // Most of the log is thus read without the lock.
		r.restoreKinds(model.RestoreFirst),
		func(ctx context.Context) error { return r.takeModel(ctx, false) },
		r.noteSources, r.restoreMessages, r.restoreHeld, r.restoreMemories, r.restoreLinks,
		r.restoreKinds(model.RestoreIfAbsent, model.RestoreIfChosen, model.RestoreLast))
	if err != nil || r.to.rehearsal {
		return err
	}
	return inOrder(ctx, r.sign, r.finish)
}

// finishJobs leaves no half-done forgetting in the target, or in a backup that is a plain copy of a store.
func (r *restoration) finishJobs(ctx context.Context) error {
	if err := forget.Await(ctx, r.transfer.From, r.from); err != nil || r.to.rehearsal {
		return err
	}
	return forget.Await(ctx, r.transfer.To, r.to.Collection)
}

// adoptForgettings has the target forget what the backup has. A store that has been synced
// afresh since a loss holds all that again.
func (r *restoration) adoptForgettings(ctx context.Context) error {
	past := audit.NewHistory()
	if err := past.Read(ctx, r.from); err != nil {
		return err
	}
	r.history = audit.NewHistoryBeyond(past)
	theirs, err := r.compareTombstones(ctx)
	if err != nil {
		return err
	}
	theirs.Memories = slices.Collect(maps.Keys(past.Memories))
	operator := memory.Agent{Writer: audit.Local, Admin: true, Vault: true}
	plan, err := forget.Adopt(ctx, r.transfer.To, r.to.Collection, operator, theirs)
	if plan == nil {
		return err
	}
	r.Removed = plan.Predicted
	if r.to.rehearsal {
		return nil
	}
	report, err := plan.Run(ctx)
	if err == nil {
		r.Removed = *report.Observed
	}
	return err
}

// catchUp learns what the target has forgotten by now.
func (r *restoration) catchUp(ctx context.Context, ours store.Reader) error {
	return r.history.Read(ctx, ours)
}

// forgotSince reports whether the target has forgotten anything that the backup has not.
func (r *restoration) forgotSince() bool { return r.moreTombstones || !r.history.Empty() }

// update commits a plan that knows all that has been forgotten, with its audit entry.
func (r *restoration) update(ctx context.Context, plan store.Plan) error {
	return r.to.Update(ctx, func(ctx context.Context, ours store.Reader) (*model.Changeset, error) {
		if err := r.catchUp(ctx, ours); err != nil {
			return nil, err
		}
		changes, err := plan(ctx, ours)
		if err != nil {
			return nil, err
		}
		return changes, audit.Append(ctx, ours, changes, r.entry())
	})
}

func (r *restoration) entry(ids ...string) audit.Entry {
	return audit.Entry{Actor: audit.Actor{By: audit.Local}, Action: "restore", Run: r.run, IDs: ids}
}

// sign records the restore, also if it has found nothing to do.
func (r *restoration) sign(ctx context.Context) error {
	return r.to.Update(ctx, func(ctx context.Context, ours store.Reader) (*model.Changeset, error) {
		changes := &model.Changeset{}
		return changes, audit.Append(ctx, ours, changes, r.entry(r.run))
	})
}
