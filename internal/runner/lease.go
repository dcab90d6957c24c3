package runner

import (
	"context"
	"strings"

	"github.com/skein/skein/internal/journal"
	"github.com/skein/skein/internal/lease"
)

const leasePrefix = "source/"

// Once takes the source's lease, from a daemon if need be, and syncs until every part has
// caught up or failed. The error is also in the run.
func (r *Runner) Once(ctx context.Context, pass Pass) (run *journal.Run, err error) {
	refusal := r.Member.Hold(ctx, leasePrefix+r.Name, func(ctx context.Context, l *lease.Lease) {
		run, err = r.under(l).once(ctx, pass)
	})
	if run == nil {
		return &journal.Run{Source: r.Name, Error: refusal.Error()}, refusal
	}
	return run, err
}

// Serve syncs the source whenever it has its lease, until ctx ends: at once, on the
// schedule and on news.
func (r *Runner) Serve(ctx context.Context) {
	_ = r.Member.Hold(ctx, leasePrefix+r.Name, func(ctx context.Context, l *lease.Lease) { r.under(l).serve(ctx) }) // A daemon's only error is ctx's.
}

// under returns a runner that remembers nothing, since another may have worked meanwhile.
func (r *Runner) under(l *lease.Lease) *Runner {
	return &Runner{Source: r.Source, Store: r.Store, Log: r.Log, Committed: r.Committed, lease: l}
}

// Wake asks whichever process runs a source for a turn for a part, or for all with "".
// It reports whether there is one.
func Wake(m *lease.Member, source, part string) bool { return m.Tell(leasePrefix+source, part) }

// SourcesOf returns the sources that a process runs.
func SourcesOf(h lease.Holder) []string {
	sources := []string{}
	for _, name := range h.Leases {
		if source, ok := strings.CutPrefix(name, leasePrefix); ok {
			sources = append(sources, source)
		}
	}
	return sources
}
