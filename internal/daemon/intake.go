package daemon

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"slices"

	"github.com/google/uuid"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/graph"
	"github.com/skein/skein/internal/lease"
	"github.com/skein/skein/internal/model"
	"github.com/skein/skein/internal/runner"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/sink"
	"github.com/skein/skein/webhook"
)

// An intake commits the webhook events of one source.
type intake struct {
	source    runner.Source
	store     *graph.Store
	system    store.Collection
	member    *lease.Member
	committed func(*connectors.Batch)
	log       *slog.Logger
	health    health

	batches grouper[connectors.Batch]
	records grouper[[]model.Record]
}

func newIntake(s *graph.Store, member *lease.Member, source runner.Source, committed func(*connectors.Batch), log *slog.Logger) *intake {
	in := &intake{source: source, store: s, system: (*store.Handle)(s).System(), member: member, committed: committed, log: log}
	in.batches.flush, in.batches.size = in.flushBatches, items
	in.records.size = func(records []model.Record) int { return len(records) }
	in.records.flush = func(ctx context.Context, _ string, records [][]model.Record) error {
		return store.Put(ctx, in.system, slices.Concat(records...)...)
	}
	return in
}

// handler answers 503 for a source that is set up wrongly, so that its sender
// keeps the events until that is mended.
func (s Source) handler(in *intake) http.Handler {
	secrets, err := s.WebhookSecrets()
	if err == nil {
		var handler http.Handler
		if handler, err = webhook.NewHandler(webhook.Options{Scheme: s.WebhookScheme, Secrets: secrets, Receiver: s.Receiver, Commit: in.commit, Log: in.log}); err == nil {
			return handler
		}
	}
	in.log.Error("cannot take webhooks", "error", err)
	in.health.broken(err)
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		in.log.Error("cannot take webhooks", "error", err)
		http.Error(w, "the source is set up wrongly; the daemon's log says how", http.StatusServiceUnavailable)
	})
}

// commit returns nil only when all of the event is durable.
func (in *intake) commit(ctx context.Context, e connectors.Event) (err error) {
	defer func() { in.health.event(err) }()
	if err := in.write(ctx, e.Batch); err != nil || len(e.Fetch) == 0 {
		return err
	}
	jobs, records := make([]job, len(e.Fetch)), make([]model.Record, len(e.Fetch))
	for i, item := range e.Fetch {
		// Each event has a job of its own: a fetch under way may predate its news.
		jobs[i] = job{Key: in.jobPrefix() + uuid.NewString(), Item: item}
		records[i] = model.JSONRecord(model.FetchRecord, jobs[i].Key, jobs[i])
	}
	if err := in.records.write(ctx, "", records); err != nil {
		return err
	}
	for _, j := range jobs {
		in.member.Tell(in.fetchLease(), j.Key)
	}
	return nil
}

func (in *intake) write(ctx context.Context, b connectors.Batch) error {
	switch n := items(b); {
	case n == 0:
		return nil
	case n > maxGroup:
		return connectors.Permanent(fmt.Errorf("the event has %d messages; send at most %d at a time", n, maxGroup))
	}
	return in.batches.write(ctx, cmp.Or(b.Stream.Collection, in.source.Collection), b)
}

func items(b connectors.Batch) int {
	return len(b.Messages) + len(b.Changed) + len(b.Removed) + len(b.Withdrawn) + len(b.Deleted) + len(b.Rejects)
}

func (in *intake) flushBatches(ctx context.Context, collection string, batches []connectors.Batch) error {
	all := connectors.Batch{Stream: connectors.Stream{Collection: collection}, Live: true}
	for _, b := range batches {
		all.Messages = append(all.Messages, b.Messages...)
		all.Changed = append(all.Changed, b.Changed...)
		all.Removed = append(all.Removed, b.Removed...)
		all.Withdrawn = append(all.Withdrawn, b.Withdrawn...)
		all.Deleted = append(all.Deleted, b.Deleted...)
		all.Rejects = append(all.Rejects, b.Rejects...)
	}
	_, err := sink.Sync(ctx, in.store, sink.Source{Name: in.source.Name, Connector: connectors.Only(all)})
	if err == nil {
		in.committed(&all)
	}
	return err
}
