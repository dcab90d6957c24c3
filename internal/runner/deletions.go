package runner

import (
	"context"
	"slices"
	"time"

	"github.com/skein/skein/internal/forget"
	"github.com/skein/skein/internal/journal"
	"github.com/skein/skein/internal/model"
)

// Deletions wait for the user once those within a window take more than fewMessages,
// and also more than a tenth of a collection or more than manyMessages. An emptied
// folder looks the same as a broken server.
const (
	fewMessages  = 10
	manyMessages = 500
	window       = time.Hour
)

// confirmed is the trigger of a run that may carry out a mass deletion.
const confirmed = "confirmation"

// deletions is the state of the policy on_delete = "remove".
//
// A move looks like a deletion until the other folder has been synced. So the
// messages without a sighting are noted, all parts are synced once more, and only
// those that still have none are removed.
type deletions struct {
	// formerCollections are those of parts that have gone.
	formerCollections []string
	// suspects holds, by collection, the messages that the pass under way decides on.
	suspects map[string][]model.ID
}

// applyDeletions is called when a run is out of work. It reports whether it has
// given the run more.
func (r *Runner) applyDeletions(ctx context.Context) (more bool) {
	suspects := r.deletions.suspects
	r.deletions.suspects = nil
	incomplete := slices.ContainsFunc(r.parts, func(p *part) bool { return p.state.Error != "" || p.Name != "" && p.state.Note != "" })
	if !r.RemoveDeleted || incomplete || len(r.chosen()) < len(r.parts) {
		return false
	}
	err := r.remove(ctx, suspects)
	if err == nil {
		err = r.findSuspects(ctx)
	}
	if err != nil {
		r.run.Error = "remove deleted mail: " + err.Error()
	}
	if err != nil || suspects != nil || len(r.deletions.suspects) == 0 {
		r.deletions.suspects = nil
		return false
	}
	r.request(r.parts[0], "")
	return true
}

func (r *Runner) remove(ctx context.Context, suspects map[string][]model.ID) error {
	for name, ids := range suspects {
		c, err := r.handle().Collection(name)
		if err != nil {
			return err
		}
		n, err := forget.IfUnsighted(ctx, r.lease.Fence(c), ids)
		if r.run.Removed += n; err != nil {
			return err
		}
	}
	return nil
}

// findSuspects notes the messages that may go, and tells the user of those that are held.
func (r *Runner) findSuspects(ctx context.Context) error {
	names := slices.Clone(r.deletions.formerCollections)
	for _, p := range r.parts {
		names = append(names, p.state.Collection)
	}
	slices.Sort(names)
	// A daemon hears of a mass deletion a few messages at a time.
	recent, err := r.recentlyRemoved(ctx)
	if err != nil {
		return err
	}
	held, all := 0, recent
	r.deletions.suspects = map[string][]model.ID{}
	for _, name := range slices.Compact(names) {
		c, err := r.handle().Collection(name)
		if err != nil {
			return err
		}
		ids, err := forget.Unsighted(ctx, c, r.Name)
		if err != nil {
			return err
		}
		if len(ids) == 0 {
			continue
		}
		state, err := c.State(ctx)
		if err != nil {
			return err
		}
		all += len(ids)
		deleted := recent + len(ids)
		if mass := all > manyMessages || deleted > fewMessages && deleted > (state.Messages+recent)/10; mass && (r.pass == nil || !r.pass.ConfirmDeletions) {
			held += len(ids)
		} else {
			r.deletions.suspects[name] = ids
		}
	}
	if root := r.parts[0]; root.state.HeldDeletions != held {
		if root.state.HeldDeletions = held; held > 0 && r.pass == nil {
			r.Log.Warn("a mass deletion is held until `skein sync "+r.Name+" --confirm-deletions`", "messages", held)
		}
	}
	return nil
}

func (r *Runner) recentlyRemoved(ctx context.Context) (int, error) {
	runs, err := journal.Runs(ctx, r.handle().System(), r.Name)
	removed := r.run.Removed
	for _, run := range runs {
		if run.Trigger == confirmed {
			break
		}
		if run.ID != r.run.ID && time.Since(run.Saved) < window {
			removed += run.Removed
		}
	}
	return removed, err
}
