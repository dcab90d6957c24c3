package runner

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/skein/skein/internal/journal"
)

// stamp returns t as the journal keeps it.
func stamp(t time.Time) time.Time { return t.UTC().Truncate(time.Millisecond) }

func (r *Runner) begin(now time.Time) {
	r.run = &journal.Run{ID: uuid.Must(uuid.NewV7()).String(), Source: r.Name, Trigger: cmp.Or(r.trigger, "retry"), Started: stamp(now), Saved: stamp(now)}
	r.trigger = ""
}

func (r *Runner) finish(ctx context.Context) {
	run := r.run
	run.Finished, run.Error = stamp(time.Now()), cmp.Or(run.Error, r.failures())
	r.save(ctx)
	r.run, r.lastRun = nil, run
	if r.pass == nil && run.New+run.Updated+run.Rejected+run.Removed > 0 {
		r.Log.Info("synced", "new", run.New, "updated", run.Updated, "rejected", run.Rejected, "removed", run.Removed)
	}
}

// failures describes the parts that are failing. Every run repeats them, also one
// that only served a healthy part, so that they cannot hide.
func (r *Runner) failures() string {
	var failing []*part
	for _, p := range r.chosen() {
		if p.state.Error != "" {
			failing = append(failing, p)
		}
	}
	switch {
	case len(failing) == 0:
		return ""
	case failing[0].Name == "":
		return failing[0].state.Error
	case len(failing) == 1:
		return failing[0].Name + ": " + failing[0].state.Error
	}
	return fmt.Sprintf("%d parts fail, first %s: %s", len(failing), failing[0].Name, failing[0].state.Error)
}

// save writes the run, and the parts whose state has changed. A journal that
// cannot be written does not stop the work; the next save makes up for it.
func (r *Runner) save(ctx context.Context) {
	if r.run != nil {
		r.run.Saved, r.run.Collection = stamp(time.Now()), r.Collection
		if slices.ContainsFunc(r.parts, func(p *part) bool { return p.state.Collection != r.Collection }) {
			r.run.Collection = ""
		}
	}
	entry := journal.Entry{Run: r.run, GoneParts: r.gone}
	for _, p := range r.parts {
		// A single pass leaves the plans of a daemon as they are.
		if r.pass == nil {
			p.state.NextRun = r.nextRun(p)
		}
		if p.state != p.saved {
			entry.Parts = append(entry.Parts, p.state)
		}
	}
	if err := journal.Save(ctx, r.lease.Fence(r.handle().System()), entry); err != nil {
		r.Log.Warn("cannot record the run", "error", err)
		return
	}
	r.gone = nil
	for _, p := range r.parts {
		p.saved = p.state
	}
}

func (r *Runner) nextRun(p *part) time.Time {
	if root := r.parts[0]; root.failures > 0 && !p.due {
		p = root // No part gets a turn before the source answers again.
	}
	if p.due && p.failures > 0 {
		return stamp(p.notBefore)
	}
	return stamp(r.nextTick)
}
