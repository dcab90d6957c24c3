package runner

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/skein/skein/internal/forget"
	"github.com/skein/skein/internal/model"
)

// A deletion waits for the user if it takes more than fewMessages, and also more
// than a tenth of its collection or more than manyMessages. An emptied folder
// looks the same as a broken server.
const (
	fewMessages  = 10
	manyMessages = 500
)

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
		n, err := forget.IfUnsighted(ctx, c, ids)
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
		names = append(names, p.Collection)
	}
	slices.Sort(names)
	held := 0
	r.deletions.suspects = map[string][]model.ID{}
	for _, name := range slices.Compact(names) {
		name = cmp.Or(name, r.Collection)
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
		if isMass(len(ids), state.Messages) && (r.pass == nil || !r.pass.ConfirmDeletions) {
			held += len(ids)
		} else {
			r.deletions.suspects[name] = ids
		}
	}
	if root := r.parts[0]; held == 0 {
		root.state.Note = ""
	} else {
		root.state.Note = fmt.Sprintf("%d messages are gone from the source, and kept until `skein sync %s --confirm-deletions`", held, r.Name)
		r.Log.Warn(root.state.Note)
	}
	return nil
}

func isMass(deleted, messages int) bool {
	return deleted > fewMessages && (deleted > messages/10 || deleted > manyMessages)
}
