package daemon

import (
	"context"
	"slices"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/sources/journal"
	"github.com/skein/skein/internal/sources/runner"
	"github.com/skein/skein/internal/store/lease"
)

// Config tells what the config file names, including sources that this daemon does not serve.
type Config struct {
	File                 string
	Sources, Collections []string
}

func (c Config) digest() string { return model.Digest(c.File) }

// Had reports whether a part came from this file. If no daemon has recorded its file,
// the part's collection decides.
func (c Config) Had(p journal.Part) bool {
	if p.Config == "" {
		return slices.Contains(c.Collections, p.Collection)
	}
	return p.Config == c.digest()
}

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
		if !p.Removed && d.Config.Had(p) && !d.isConfigured(p) {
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
		err := journal.MarkRemoved(ctx, system, func(p journal.Part) bool { return p.Source == name && !d.isConfigured(p) })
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
		return s.WebhookSecrets != nil
	}
	return s.Connector != nil
}

// source returns the source of that name, or nil if this daemon does not serve it.
func (d *Daemon) source(name string) *Source {
	for i := range d.Sources {
		if d.Sources[i].Name == name {
			return &d.Sources[i]
		}
	}
	return nil
}
