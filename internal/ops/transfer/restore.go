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

// Restore adds to the target what only the source, a backup, has. What the target has stays as it
// is, and what either has forgotten stays forgotten. Others may write to the target meanwhile:
// each commit checks, under the lock, what has been forgotten by then.
func (t *Transfer) Restore(ctx context.Context) (Report, error) { return t.restore(ctx, false) }

// DryRunRestore returns what [Transfer.Restore] would report, and writes nothing.
func (t *Transfer) DryRunRestore(ctx context.Context) (Report, error) { return t.restore(ctx, true) }

func (t *Transfer) restore(ctx context.Context, dryRun bool) (report Report, _ error) {
	pairs, err := t.begin(ctx)
	if err != nil {
		return report, err
	}
	run := uuid.Must(uuid.NewV7()).String()
	all := make([]*restoration, len(pairs))
	for i, p := range pairs {
		p.to.dryRun = dryRun
		all[i] = &restoration{pair: p, transfer: t, run: run}
		report.Collections = append(report.Collections, &p.Tally)
	}
	if err := each(ctx, all, (*restoration).restore); err != nil {
		return report, err
	}
	to := t.To.System()
	if dryRun {
		to = &target{Collection: to, dryRun: true}
	}
	// A pending fetch may hold a forgotten message's words, in a form that no tombstone recognises.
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
	// awaited holds the source messages of the backup's memories. A dry run sets those that it would restore.
	awaited map[model.ID]bool
}

// restore copies the audit log first, so that an empty target gets the very same chain. It copies the
// cursors last, so that an interrupted restore makes no source skip mail.
func (r *restoration) restore(ctx context.Context) error {
	err := inOrder(ctx, r.finishJobs,
		func(ctx context.Context) error {
			return audit.Merge(ctx, r.from, r.to, func(audit.Entry) bool { return true })
		},
		r.adoptForgettings,
		func(ctx context.Context) error { return r.readHistory(ctx, r.to) }, // Most of the log is thus read without the lock.
		r.restoreKinds(model.RestoreFirst),
		func(ctx context.Context) error { return r.takeModel(ctx, false) },
		r.noteSources, r.restoreMessages, r.copyDerived, r.restoreHeld, r.restoreMemories, r.restoreLinks, r.carryFollowers,
		r.restoreKinds(model.RestoreIfAbsent, model.RestoreIfChosen, model.RestoreLast))
	if err != nil || r.to.dryRun {
		return err
	}
	return inOrder(ctx, r.logRestore, r.finish)
}

// finishJobs leaves no half-done forgetting in the target, or in a backup that is a plain copy of a store.
func (r *restoration) finishJobs(ctx context.Context) error {
	if err := forget.Await(ctx, r.transfer.From, r.from); err != nil || r.to.dryRun {
		return err
	}
	return forget.Await(ctx, r.transfer.To, r.to.Collection)
}

// adoptForgettings makes the target forget what the backup has forgotten. A store that was lost and
// then synced afresh has read all of that again.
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
	if err != nil || plan == nil {
		return err
	}
	r.Removed = plan.Predicted
	if r.to.dryRun {
		return nil
	}
	report, err := plan.Run(ctx)
	if err != nil {
		return err
	}
	r.Removed = *report.Observed
	return nil
}

// readHistory learns what the target has forgotten by now.
func (r *restoration) readHistory(ctx context.Context, ours store.Reader) error {
	return r.history.Read(ctx, ours)
}

// forgotSince reports whether the target has forgotten anything that the backup has not.
func (r *restoration) forgotSince() bool { return r.moreTombstones || !r.history.Empty() }

// update brings the history up to date under the lock, and then commits a plan with its audit entry.
func (r *restoration) update(ctx context.Context, plan store.Plan) error {
	return r.to.Update(ctx, func(ctx context.Context, ours store.Reader) (*model.Changeset, error) {
		if err := r.readHistory(ctx, ours); err != nil {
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

// logRestore adds the restore to the audit log, even if it has found nothing to do.
func (r *restoration) logRestore(ctx context.Context) error {
	return r.to.Update(ctx, func(ctx context.Context, ours store.Reader) (*model.Changeset, error) {
		changes := &model.Changeset{}
		return changes, audit.Append(ctx, ours, changes, r.entry(r.run))
	})
}
