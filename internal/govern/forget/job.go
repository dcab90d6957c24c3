package forget

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/tombstone"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/audit"
	"github.com/skein/skein/internal/store/lease"
)

// batchMessages is how many families one transaction edits.
const batchMessages = 500

// A forgetting's action is forgetAction and the type of its target. These are the ones with rules of their own.
const (
	forgetAction     = "forget "
	forgetExpired    = forgetAction + "expired"
	forgetSource     = forgetAction + "source"
	forgetCollection = forgetAction + "collection"
)

// These begin the keys of a job's records. Its progress has a record of its own, since the job is large and does
// not change. Once the steps are done, only the scrub's record is left, and a backup need not wait for that.
const (
	jobPrefix      = "job/"
	progressPrefix = "progress/"
	scrubPrefix    = "scrub/"
)

// A job is what is left to do after the first transaction. It holds ids, and no text.
type job struct {
	Report
	Actor audit.Actor `json:"actor"`
	// Families are to be edited, and those of their messages removed that are in Removing.
	Families []model.ID        `json:"families,omitempty"`
	Removing map[model.ID]bool `json:"doomed,omitempty"`
	// Undo names the sightings to withdraw.
	Undo Undo `json:"undo,omitzero"`
	// Redacts says that the tombstones are to be applied, and Scrubs that the files are to be rewritten.
	Redacts bool `json:"erases,omitempty"`
	Scrubs  bool `json:"scrubs,omitempty"`
}

// entry returns the audit entry for one of the job's transactions.
func (j *job) entry() audit.Entry {
	e := audit.Entry{Actor: j.Actor, Action: j.Action, Run: j.ID}
	if j.Action == forgetSource {
		e.Source = j.Undo.Source // No tombstone names the source, and a restore must know it.
	}
	return e
}

// entryAt returns the audit entry for the job's first or last transaction.
func (j *job) entryAt(stage audit.Stage) audit.Entry {
	e := j.entry()
	e.Action += ", " + string(stage)
	e.Stage = stage
	e.IDs = []string{jobPrefix + j.ID}
	if target, forgets := strings.CutPrefix(j.Action, forgetAction); forgets {
		e.Forgets = target
	}
	return e
}

func (j *job) leaseName() string { return "forget/" + j.ID }

// underLease does some of the job's work, once no other process does.
func (j *job) underLease(ctx context.Context, h *store.Handle, work func() error) error {
	member := lease.Join(ctx, h.System(), lease.Options{Log: slog.New(slog.DiscardHandler)})
	defer member.Leave()
	return member.Once(ctx, j.leaseName(), func(*lease.Lease) error { return work() })
}

// Unfinished reports whether a collection has a job whose steps are not all done.
func Unfinished(ctx context.Context, r store.Reader) (bool, error) {
	jobs, err := r.Records(ctx, store.RecordQuery{Kind: model.JobRecord, Scan: true, Prefix: jobPrefix, Limit: 1})
	return len(jobs) > 0, err
}

// Await returns once the steps of a collection's jobs are done, by their own processes or by this one.
func Await(ctx context.Context, h *store.Handle, c store.Collection) error {
	jobs, err := store.Scan[job](ctx, c, model.JobRecord, jobPrefix)
	if err != nil {
		return err
	}
	for _, j := range jobs {
		if err := j.underLease(ctx, h, func() error { return j.runSteps(ctx, h, c) }); err != nil {
			return err
		}
	}
	return nil
}

// Resume completes the jobs that a crash or an error has left in a collection. It leaves
// those alone that a process is still working on.
func Resume(ctx context.Context, h *store.Handle, c store.Collection) (reports []Report, _ error) {
	for _, prefix := range []string{jobPrefix, scrubPrefix} {
		jobs, err := store.Scan[job](ctx, c, model.JobRecord, prefix)
		if err != nil {
			return reports, err
		}
		for _, j := range jobs {
			running, err := lease.Taken(ctx, h.System(), j.leaseName())
			if err != nil {
				return reports, err
			}
			if running {
				continue
			}
			if err := j.underLease(ctx, h, func() error { return j.finish(ctx, h, c) }); err != nil {
				return reports, fmt.Errorf("finish an interrupted %s: %w", j.Action, err)
			}
			reports = append(reports, j.Report)
		}
	}
	return reports, nil
}

func (j *job) finish(ctx context.Context, h *store.Handle, c store.Collection) error {
	if err := j.runSteps(ctx, h, c); err != nil {
		return err
	}
	pending, err := store.Get[*job](ctx, c, model.JobRecord, scrubPrefix+j.ID)
	if err != nil || pending == nil {
		return err
	}
	if err := h.Scrub(ctx); err != nil {
		return err
	}
	return store.Put(ctx, c, model.Record{Kind: model.JobRecord, Key: scrubPrefix + j.ID})
}

// A step plans one of a job's transactions.
type step func(context.Context, store.Reader, *model.Changeset) (Effect, error)

// runSteps commits the job's steps, unless another process has completed them.
func (j *job) runSteps(ctx context.Context, h *store.Handle, c store.Collection) error {
	var steps []step
	for batch := range slices.Chunk(j.Families, batchMessages) {
		steps = append(steps, func(ctx context.Context, r store.Reader, changes *model.Changeset) (Effect, error) {
			return j.planBatch(ctx, h, r, batch, changes)
		})
	}
	if j.Action == rollback {
		steps = append(steps, j.freeMemories)
	}
	for _, s := range append(steps, j.planEnd) {
		err := j.commitStep(ctx, c, s)
		if errors.Is(err, errJobDone) {
			return nil
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// planBatch plans the step for some families.
func (j *job) planBatch(
	ctx context.Context, h *store.Handle, r store.Reader, families []model.ID, changes *model.Changeset,
) (e Effect, err error) {
	forgotten := tombstone.New()
	if j.Redacts {
		forgotten, err = tombstone.Open(ctx, h, j.Collection, r)
		if err != nil {
			return e, err
		}
	}
	set, changed, err := j.edit(ctx, r, forgotten, families)
	if err != nil {
		return e, err
	}
	for _, item := range changed {
		e.add(item.effect)
	}
	if err := j.keepThreadsJoined(ctx, r, set); err != nil {
		return e, err
	}
	if _, err := set.Plan(ctx, "", false, changes); err != nil {
		return e, err
	}
	return e, audit.Append(ctx, r, changes, j.entry())
}

// planEnd plans the last step, which deletes the job.
func (j *job) planEnd(ctx context.Context, r store.Reader, changes *model.Changeset) (Effect, error) {
	changes.Records = []model.Record{
		{Kind: model.JobRecord, Key: jobPrefix + j.ID},
		{Kind: model.JobRecord, Key: progressPrefix + j.ID},
	}
	if j.Scrubs {
		changes.Records = append(changes.Records, model.JSONRecord(model.JobRecord, scrubPrefix+j.ID, job{Report: j.Report}))
	}
	return Effect{}, audit.Append(ctx, r, changes, j.entryAt(audit.Finished))
}

var errJobDone = errors.New("the job's steps are done")

// commitStep commits a step together with the job's progress.
func (j *job) commitStep(ctx context.Context, c store.Collection, s step) error {
	return c.Update(ctx, func(ctx context.Context, r store.Reader) (*model.Changeset, error) {
		observed, err := store.Get[*Effect](ctx, r, model.JobRecord, progressPrefix+j.ID)
		if err != nil {
			return nil, err
		}
		if observed == nil {
			return nil, errJobDone
		}
		j.Observed = observed
		changes := &model.Changeset{}
		effect, err := s(ctx, r, changes)
		if err != nil {
			return nil, err
		}
		if effect != (Effect{}) {
			observed.add(effect)
			changes.Records = append(changes.Records, model.JSONRecord(model.JobRecord, progressPrefix+j.ID, observed))
		}
		return changes, nil
	})
}
