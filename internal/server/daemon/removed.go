package daemon

import (
	"context"
	"slices"
	"time"

	"github.com/skein/skein/internal/sources"
	"github.com/skein/skein/internal/sources/journal"
	"github.com/skein/skein/internal/sources/runner"
	"github.com/skein/skein/internal/store/lease"
)

// markRemovedSources marks, in the journal, the sources that the config no longer has. One
// that another process still runs, as in a rolling restart, is marked once that has stopped.
func (d *Daemon) markRemovedSources(ctx context.Context) {
	parts, err := journal.Parts(ctx, d.handle().System(), "")
	if err != nil {
		d.Log.Warn("cannot look for removed sources", "error", err)
		return
	}
	pending := map[string]bool{}
	for _, p := range parts {
		if !p.Removed && !p.Outgoing && d.Config.Had(p) && !d.isConfigured(p) {
			pending[p.Source] = true
		}
	}
	for len(pending) > 0 {
		err := d.markStopped(ctx, pending)
		if err != nil && ctx.Err() == nil {
			d.Log.Warn("cannot mark removed sources", "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(journal.Heartbeat):
		}
	}
}

// markStopped marks the pending sources that no other process runs, and takes them out of pending.
func (d *Daemon) markStopped(ctx context.Context, pending map[string]bool) error {
	system := d.handle().System()
	holders, err := lease.Holders(ctx, system)
	if err != nil {
		return err
	}
	var running []string
	for _, h := range holders {
		running = append(running, runner.SourcesOf(h)...)
	}
	for name := range pending {
		if slices.Contains(running, name) && d.source(name) == nil {
			continue
		}
		err := journal.MarkRemoved(ctx, system, func(p journal.Part) bool {
			return p.Source == name && !p.Outgoing && !d.isConfigured(p)
		})
		if err != nil {
			return err
		}
		delete(pending, name)
	}
	return nil
}

// isConfigured reports whether the config has p's source, and still has it polled or sent
// webhooks, whichever p stands for.
func (d *Daemon) isConfigured(p journal.Part) bool {
	s := d.source(p.Source)
	switch {
	case s == nil:
		return slices.Contains(d.Config.Sources, p.Source)
	case p.Webhooks:
		return s.Webhook != nil
	}
	return s.Connector != nil
}

// source returns the source of that name, or nil if this daemon does not serve it.
func (d *Daemon) source(name string) *sources.Source {
	for i := range d.Sources {
		if d.Sources[i].Name == name {
			return &d.Sources[i]
		}
	}
	return nil
}
