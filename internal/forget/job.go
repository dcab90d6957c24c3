package forget

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/skein/skein/internal/audit"
	"github.com/skein/skein/internal/model"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/tombstone"
)

const (
	batchMessages = 500
	// clockSlack allows for another process's clock, in finding what it wrote meanwhile.
	clockSlack = 5 * time.Minute
	// These end the actions of a job's first and last audit entries.
	begun, finished = ", begun", ", finished"
)

// A job is what is left to do after the first transaction. It holds ids, and no text.
type job struct {
	Report
	Actor audit.Actor `json:"actor"`
	// Planned is when the collection was read. What came since is looked at too.
	Planned time.Time `json:"planned"`
	// Families are to be looked at, and the Doomed among their messages removed.
	Families []model.ID        `json:"families,omitempty"`
	Doomed   map[model.ID]bool `json:"doomed,omitempty"`
	// Undo names the sightings to withdraw.
	Undo Undo `json:"undo,omitzero"`
	// Erases says that there is a tombstone to apply, and Scrubs that the files are to be rewritten.
	Erases bool `json:"erases,omitempty"`
	Scrubs bool `json:"scrubs,omitempty"`
	// Adopted are the keys of its tombstones if another store made them. All that they bury goes.
	Adopted []string `json:"adopted,omitempty"`
}

// A job has two records, since its progress changes with every step, and the rest is large.
func (j *job) key() string         { return "job/" + j.ID }
func (j *job) progressKey() string { return "progress/" + j.ID }

func (j *job) entry(stage string) audit.Entry {
	e := audit.Entry{Actor: j.Actor, Action: j.Action + stage, Run: j.ID}
	if j.Action == forgetSource {
		e.Source = j.Undo.Source // No tombstone names it, and a restore must know.
	}
	return e
}

// Unfinished reports whether a collection has a job that is under way, or that a crash has left.
func Unfinished(ctx context.Context, r store.Reader) (bool, error) {
	jobs, err := r.Records(ctx, store.RecordQuery{Kind: model.JobRecord, Scan: true, Prefix: "job/", Limit: 1})
	return len(jobs) > 0, err
}

// Finish completes the jobs that a crash has left in a collection.
func Finish(ctx context.Context, h *store.Handle, c store.Collection) (reports []Report, _ error) {
	jobs, err := store.Scan[job](ctx, c, model.JobRecord, "job/")
	if err != nil {
		return nil, err
	}
	for _, j := range jobs {
		report, err := j.finish(ctx, h, c)
		if err != nil {
			return reports, err
		}
		reports = append(reports, report)
	}
	return reports, nil
}

var errFinished = errors.New("another process has finished the job")

func (j *job) finish(ctx context.Context, h *store.Handle, c store.Collection) (Report, error) {
	err := j.sweep(ctx, h, c)
	if err == nil && j.Action == rollback {
		err = j.advance(ctx, c, j.freeMemories)
	}
	if err == nil && j.Scrubs {
		err = h.Scrub(ctx)
	}
	if err == nil {
		err = j.advance(ctx, c, func(ctx context.Context, r store.Reader, changes *model.Changeset) (Effect, error) {
			changes.Records = []model.Record{{Kind: model.JobRecord, Key: j.key()}, {Kind: model.JobRecord, Key: j.progressKey()}}
			return Effect{}, audit.Append(ctx, r, changes, j.entry(finished))
		})
	}
	if errors.Is(err, errFinished) {
		err = nil
	}
	return j.Report, err
}

func (j *job) sweep(ctx context.Context, h *store.Handle, c store.Collection) error {
	families, forgotten := j.Families, tombstone.NewSet()
	if j.Erases {
		since, err := written(ctx, c, audit.Filter{After: j.Planned.Add(-clockSlack)})
		if err != nil {
			return err
		}
		if forgotten, err = j.tombstonesIn(ctx, h, c); err != nil {
			return err
		}
		families = model.Distinct(slices.Concat(families, since))
	}
	for batch := range slices.Chunk(families, batchMessages) {
		err := j.advance(ctx, c, func(ctx context.Context, r store.Reader, changes *model.Changeset) (Effect, error) {
			set, effect, err := j.step(ctx, r, forgotten, batch)
			if err == nil {
				_, err = set.Plan(ctx, "", false, changes)
			}
			if err != nil {
				return effect, err
			}
			return effect, audit.Append(ctx, r, changes, j.entry(""))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// tombstonesIn returns those that the job applies.
func (j *job) tombstonesIn(ctx context.Context, h *store.Handle, c store.Collection) (*tombstone.Set, error) {
	if len(j.Adopted) == 0 {
		return tombstone.MirrorOf(h, c.Name()).Load(ctx, c)
	}
	byKey, err := store.GetAll[tombstone.Tombstone](ctx, c, model.TombstoneRecord, j.Adopted...)
	if err != nil {
		return nil, err
	}
	return tombstone.Gather(byKey), nil
}

// advance commits a step together with the job's progress.
func (j *job) advance(ctx context.Context, c store.Collection, step func(context.Context, store.Reader, *model.Changeset) (Effect, error)) error {
	return c.Update(ctx, func(ctx context.Context, r store.Reader) (*model.Changeset, error) {
		observed, err := store.Get[*Effect](ctx, r, model.JobRecord, j.progressKey())
		if err != nil {
			return nil, err
		} else if observed == nil {
			return nil, errFinished
		}
		changes := &model.Changeset{}
		effect, err := step(ctx, r, changes)
		if j.Observed = observed; effect != (Effect{}) {
			observed.add(effect)
			changes.Records = append(changes.Records, model.JSONRecord(model.JobRecord, j.progressKey(), observed))
		}
		return changes, err
	})
}

// written returns the sorted ids of the messages, or the families of held ones, that some writes have touched.
func written(ctx context.Context, c store.Collection, f audit.Filter) (ids []model.ID, _ error) {
	f.NoReads = true
	entries, err := audit.Find(ctx, c, nil, f)
	for _, e := range entries {
		for _, text := range e.IDs {
			if id, err := uuid.Parse(text); err == nil {
				ids = append(ids, id)
			}
		}
	}
	return model.Distinct(ids), err
}
