package daemon

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/wakeup"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/lease"
)

const (
	fetchesAtOnce = 8
	// jobSweep is how soon a job is found whose daemon died before it could tell of it.
	jobSweep = time.Minute
)

// A job is an item that an event did not carry in full. Its record stays in the
// store until the item is committed, so a restart loses none.
type job struct {
	Key  string          `json:"key"`
	Item connectors.Item `json:"item"`
}

func (in *intake) jobPrefix() string { return model.Digest(in.source.Name) + "/" }

func (in *intake) fetchLease() string { return "fetch/" + in.source.Name }

// fetchItems works off the source's jobs, whichever daemon left them, whenever this
// one has the lease for that.
func (in *intake) fetchItems(ctx context.Context, fetcher connectors.Fetcher) {
	_ = in.member.Run(ctx, in.fetchLease(), func(ctx context.Context, l *lease.Lease) { in.fetchTold(ctx, fetcher, &l.Signals) }) // A daemon's only error is ctx's.
}

// fetchTold begins with all stored jobs, and then takes those whose keys it is told. A job
// that fails waits by itself.
func (in *intake) fetchTold(ctx context.Context, fetcher connectors.Fetcher, told *wakeup.Set[string]) {
	var (
		workers  sync.WaitGroup
		slots    = make(chan struct{}, fetchesAtOnce)
		begun    = map[string]bool{}
		finished wakeup.Set[string]
	)
	defer workers.Wait()
	for keys, sweeps := []string{""}, time.Tick(jobSweep); ctx.Err() == nil; {
		for _, key := range finished.Take() {
			delete(begun, key)
		}
		for _, j := range in.jobs(ctx, keys) {
			if !begun[j.Key] {
				begun[j.Key] = true
				workers.Go(func() { in.finish(ctx, fetcher, j, slots); finished.Add(j.Key) })
			}
		}
		select {
		case <-ctx.Done():
		case <-told.Added():
			keys = told.Take()
		case <-sweeps:
			keys = []string{""}
		}
	}
}

// jobs returns the stored jobs with the given keys, among which "" stands for all.
func (in *intake) jobs(ctx context.Context, keys []string) (jobs []job) {
	persist(ctx, in.log, "cannot read the items to fetch", func() (err error) {
		if slices.Contains(keys, "") {
			jobs, err = store.Scan[job](ctx, in.system, model.FetchRecord, in.jobPrefix())
			return err
		}
		found, err := store.GetAll[job](ctx, in.system, model.FetchRecord, keys...)
		for _, j := range found {
			jobs = append(jobs, *j)
		}
		return err
	})
	return jobs
}

func (in *intake) finish(ctx context.Context, fetcher connectors.Fetcher, j job, slots chan struct{}) {
	defer in.health.fetch(j.Key, nil)
	persist(ctx, in.log.With("item", j.Item.ProviderID), "cannot fetch an item", func() error {
		slots <- struct{}{}
		defer func() { <-slots }()
		err := in.fetch(ctx, fetcher, j)
		in.health.fetch(j.Key, err)
		return err
	})
}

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
