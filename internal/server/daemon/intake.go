package daemon

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"reflect"
	"slices"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/graph"
	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/sources"
	"github.com/skein/skein/internal/sources/delivery"
	"github.com/skein/skein/internal/sources/runner"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/lease"
	"github.com/skein/skein/sink"
)

// maxGrouped is the most bytes that an event may have and still share a transaction.
const maxGrouped = 256 << 10

// An intake commits the webhook events of one source.
type intake struct {
	source    runner.Source
	store     *graph.Store
	system    store.Collection
	member    *lease.Member
	committed func(*connectors.Batch)
	log       *slog.Logger
	health    health

	// batches takes the events that may share a transaction, and alone the others.
	batches grouper[connectors.Batch]
	alone   delivery.Tracker[[]connectors.Sighting]
	records grouper[[]model.Record]
}

func newIntake(
	s *graph.Store, member *lease.Member, source runner.Source, committed func(*connectors.Batch), log *slog.Logger,
) *intake {
	in := &intake{source: source, store: s, system: (*store.Handle)(s).System(), member: member, committed: committed, log: log}
	in.batches.flush = in.flushBatches
	in.batches.size = countItems
	in.records.size = func(records []model.Record) int { return len(records) }
	in.records.flush = func(ctx context.Context, _ string, records [][]model.Record) error {
		return store.Put(ctx, in.system, slices.Concat(records...)...)
	}
	return in
}

// handler returns the source's route. For a source that is set up wrongly it answers 503,
// so that the sender keeps the events until that is fixed.
func (in *intake) handler(webhook *sources.Webhook) http.Handler {
	handler, err := webhook.Handler(in.commit, in.log)
	if err == nil {
		return handler
	}
	in.log.Error("cannot take webhooks", "error", err)
	in.health.setBroken(err)
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		in.log.Error("cannot take webhooks", "error", err)
		http.Error(w, "the source is set up wrongly; the daemon's log says how", http.StatusServiceUnavailable)
	})
}

// commit returns nil only when the event's batch and its items to fetch are durable.
// The parts that it names are synced afterwards, by whichever daemon runs the source.
func (in *intake) commit(ctx context.Context, e connectors.Event) (err error) {
	defer func() { in.health.recordEvent(err) }()
	if err := in.write(ctx, e.Batch); err != nil {
		return err
	}
	if err := in.addJobs(ctx, e.Fetch); err != nil {
		return err
	}
	for _, part := range e.Sync {
		runner.NotifyChange(in.member, in.source.Name, part)
	}
	return nil
}

// write commits a batch, together with those of other events if it can.
func (in *intake) write(ctx context.Context, b connectors.Batch) error {
	b.Stream = connectors.Stream{Collection: cmp.Or(b.Stream.Collection, in.source.Collection)}
	b.Live = true
	n := countItems(b)
	switch {
	case n > maxGroup:
		return connectors.Permanent(fmt.Errorf("the event has %d messages; send at most %d at a time", n, maxGroup))
	case !isMergeable(b) || mayBeCostly(b):
		return in.writeAlone(ctx, b)
	case n == 0:
		return nil
	}
	return in.batches.write(ctx, b.Stream.Collection, b)
}

func countItems(b connectors.Batch) int {
	return len(b.Messages) + len(b.Changed) + len(b.Removed) + len(b.Withdrawn) + len(b.Deleted) + len(b.Rejects)
}

// mayBeCostly reports whether b could delay the events that it shared a transaction with.
func mayBeCostly(b connectors.Batch) bool {
	for _, m := range b.Messages {
		if slices.ContainsFunc(m.Attachments, func(a connectors.Attachment) bool { return a.Content != nil }) {
			return true
		}
	}
	return delivery.Size(b) > maxGrouped
}

// merge joins batches of one stream. It takes only the fields whose meaning survives
// that: a listing, for one, would remove what the batches beside it bring.
func merge(batches ...connectors.Batch) connectors.Batch {
	all := connectors.Batch{Stream: batches[0].Stream, Live: batches[0].Live}
	for _, b := range batches {
		all.Messages = concat(all.Messages, b.Messages)
		all.Changed = concat(all.Changed, b.Changed)
		all.Removed = concat(all.Removed, b.Removed)
		all.Withdrawn = concat(all.Withdrawn, b.Withdrawn)
		all.Deleted = concat(all.Deleted, b.Deleted)
		all.Rejects = concat(all.Rejects, b.Rejects)
	}
	return all
}

// concat is append, except that it copies nothing if list is empty.
func concat[T any](list, more []T) []T {
	if len(list) == 0 {
		return slices.Clip(more)
	}
	return append(list, more...)
}

// isMergeable reports whether merge keeps all of b, whatever fields a Batch may gain.
func isMergeable(b connectors.Batch) bool { return reflect.DeepEqual(b, merge(b)) }

func (in *intake) flushBatches(ctx context.Context, _ string, batches []connectors.Batch) error {
	return in.sync(ctx, merge(batches...))
}

// writeAlone commits b as it is. The work goes on if the sender cannot wait for it.
func (in *intake) writeAlone(ctx context.Context, b connectors.Batch) error {
	ctx, cancel := context.WithTimeout(ctx, commitTimeout)
	defer cancel()
	// The commit may outlast this call, so it must not call the connector back itself.
	onUnknown := b.OnUnknown
	b.OnUnknown = nil
	unknown, err := in.alone.Commit(ctx, in.source.Name, b, func(ctx context.Context) ([]connectors.Sighting, error) {
		var unknown []connectors.Sighting
		b := b
		b.OnUnknown = func(s connectors.Sighting) { unknown = append(unknown, s) }
		err := in.sync(ctx, b)
		return unknown, err
	})
	if err != nil || onUnknown == nil {
		return err
	}
	for _, s := range unknown {
		onUnknown(s)
	}
	return nil
}

func (in *intake) sync(ctx context.Context, b connectors.Batch) error {
	_, err := sink.Sync(ctx, in.store, sink.Source{Name: in.source.Name, Connector: connectors.Only(b)})
	if err != nil {
		return err
	}
	in.committed(&b)
	return nil
}
