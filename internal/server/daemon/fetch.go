package daemon

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/wakeup"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/lease"
)

const (
	fetchesAtOnce = 8
	// jobSweep is how soon a job is found whose daemon died before it could notify the fetcher.
	jobSweep = time.Minute
	// allJobs stands for every key, as "" does among a lease's signals.
	allJobs = ""
)

// A job is an item that an event did not carry in full. Its record stays in the
// store until the item is committed, so a restart loses none.
type job struct {
	Key  string          `json:"key"`
	Item connectors.Item `json:"item"`
}

func (in *intake) jobPrefix() string { return model.Digest(in.source.Name) + "/" }

func (in *intake) fetchLease() string { return "fetch/" + in.source.Name }

// addJobs stores a job for each item, and tells the daemon that fetches them.
func (in *intake) addJobs(ctx context.Context, items []connectors.Item) error {
	if len(items) == 0 {
		return nil
	}
	records := make([]model.Record, len(items))
	for i, item := range items {
		// Each event gets a job of its own, because a fetch that is under way may miss this change.
		key := in.jobPrefix() + uuid.NewString()
		records[i] = model.JSONRecord(model.FetchRecord, key, job{Key: key, Item: item})
	}
	if err := in.records.write(ctx, "", records); err != nil {
		return err
	}
	for _, record := range records {
		in.member.Notify(in.fetchLease(), record.Key)
	}
	return nil
}

// fetchItems works off the source's jobs, whichever daemon stored them, whenever this
// one has the lease for that.
func (in *intake) fetchItems(ctx context.Context, fetcher connectors.Fetcher) {
	// A daemon's only error is ctx's.
	_ = in.member.Run(ctx, in.fetchLease(), func(ctx context.Context, l *lease.Lease) { in.runJobs(ctx, fetcher, &l.Signals) })
}

// runJobs starts all stored jobs, and then those whose keys are added to notified. Each job
// has its own goroutine, so one that fails and waits delays no other.
func (in *intake) runJobs(ctx context.Context, fetcher connectors.Fetcher, notified *wakeup.Set[string]) {
	var (
		workers  sync.WaitGroup
		slots    = make(chan struct{}, fetchesAtOnce)
		started  = map[string]bool{}
		finished wakeup.Set[string]
		keys     = []string{allJobs}
		sweeps   = time.Tick(jobSweep)
	)
	defer workers.Wait()
	for ctx.Err() == nil {
		for _, key := range finished.Take() {
			delete(started, key)
		}
		for _, j := range in.loadJobs(ctx, keys) {
			if started[j.Key] {
				continue
			}
			started[j.Key] = true
			workers.Go(func() {
				in.runJob(ctx, fetcher, j, slots)
				finished.Add(j.Key)
			})
		}
		select {
		case <-ctx.Done():
		case <-notified.Added():
			keys = notified.Take()
		case <-sweeps:
			keys = []string{allJobs}
		}
	}
}

// loadJobs returns the stored jobs with the given keys.
func (in *intake) loadJobs(ctx context.Context, keys []string) []job {
	var jobs []job
	retryForever(ctx, in.log, "cannot read the items to fetch", func() (err error) {
		if slices.Contains(keys, allJobs) {
			jobs, err = store.Scan[job](ctx, in.system, model.FetchRecord, in.jobPrefix())
			return err
		}
		found, err := store.GetAll[job](ctx, in.system, model.FetchRecord, keys...)
		if err != nil {
			return err
		}
		for _, j := range found {
			jobs = append(jobs, *j)
		}
		return nil
	})
	return jobs
}

// runJob tries a job until it succeeds or ctx ends. Each try takes one of the slots.
func (in *intake) runJob(ctx context.Context, fetcher connectors.Fetcher, j job, slots chan struct{}) {
	defer in.health.recordFetch(j.Key, nil)
	retryForever(ctx, in.log.With("item", j.Item.ProviderID), "cannot fetch an item", func() error {
		slots <- struct{}{}
		defer func() { <-slots }()
		err := in.fetch(ctx, fetcher, j)
		in.health.recordFetch(j.Key, err)
		return err
	})
}

// fetch commits a job's item, or a reject if it can never be fetched, and then deletes the job.
func (in *intake) fetch(ctx context.Context, fetcher connectors.Fetcher, j job) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	batch, err := fetcher.Fetch(ctx, j.Item)
	if connectors.IsPermanent(err) {
		reject := connectors.Reject{Place: j.Item.Place + " " + j.Item.ProviderID, Cause: err.Error()}
		batch = connectors.Batch{Stream: connectors.Stream{Collection: j.Item.Collection}, Rejects: []connectors.Reject{reject}}
		in.log.Warn("giving up on an item", "item", reject.Place, "error", err)
	} else if err != nil {
		return err
	}
	if err := in.write(ctx, batch); err != nil {
		return err
	}
	return in.records.write(ctx, "", []model.Record{{Kind: model.FetchRecord, Key: j.Key}})
}
