package daemon

import (
	"context"
	"sync"
	"time"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/model"
	"github.com/skein/skein/internal/runner"
	"github.com/skein/skein/internal/store"
)

const fetchesAtOnce = 8

// A job is an item that an event did not carry in full. Its record stays in the
// store until the item is committed, so a restart loses none.
type job struct {
	Key  string          `json:"key"`
	Item connectors.Item `json:"item"`
}

func (in *intake) jobPrefix() string { return model.Digest(in.source.Name) + "/" }

// fetchItems works off the source's jobs until ctx ends: those that earlier
// processes left, and then each new one. A job that fails waits by itself.
func (in *intake) fetchItems(ctx context.Context, fetcher connectors.Fetcher) {
	var (
		workers sync.WaitGroup
		slots   = make(chan struct{}, fetchesAtOnce)
		jobs    []job
	)
	defer workers.Wait()
	in.persist(ctx, "cannot read the items to fetch", func() (err error) {
		jobs, err = store.Scan[job](ctx, in.system, model.FetchRecord, in.jobPrefix())
		return err
	})
	for ctx.Err() == nil {
		for _, j := range jobs {
			workers.Go(func() {
				defer in.health.fetch(j.Key, nil)
				in.persist(ctx, "cannot fetch "+j.Item.ProviderID, func() error {
					slots <- struct{}{}
					defer func() { <-slots }()
					err := in.fetch(ctx, fetcher, j)
					in.health.fetch(j.Key, err)
					return err
				})
			})
		}
		select {
		case <-ctx.Done():
		case <-in.toFetch.Added():
			jobs = in.toFetch.Take()
		}
	}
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

// persist calls try until it succeeds or ctx ends.
func (in *intake) persist(ctx context.Context, complaint string, try func() error) {
	var retry runner.Retry
	for err := try(); err != nil && ctx.Err() == nil; err = try() {
		in.log.Warn(complaint, "error", err)
		select {
		case <-ctx.Done():
		case <-time.After(retry.After(err)):
		}
	}
}
