package runner

import (
	"context"
	"slices"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/govern/forget"
	"github.com/skein/skein/internal/sources/journal"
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
func (s *scheduler) applyDeletions(ctx context.Context) (more bool) {
	suspects := s.deletions.suspects
	s.deletions.suspects = nil
	incomplete := slices.ContainsFunc(s.parts, func(p *part) bool { return p.state.Error != "" || p.Name != "" && p.state.Note != "" })
	if !s.RemoveDeleted || incomplete || len(s.chosen()) < len(s.parts) {
		return false
	}
	err := s.remove(ctx, suspects)
	if err == nil {
		err = s.findSuspects(ctx)
	}
	if err != nil {
		s.run.Error = "remove deleted mail: " + err.Error()
	}
	if err != nil || suspects != nil || len(s.deletions.suspects) == 0 {
		s.deletions.suspects = nil
		return false
	}
	s.request(s.parts[0], "")
	return true
}

func (s *scheduler) remove(ctx context.Context, suspects map[string][]model.ID) error {
	for name, ids := range suspects {
		c, err := s.handle().Collection(name)
		if err != nil {
			return err
		}
		n, err := forget.IfUnsighted(ctx, s.lease.Fence(c), ids)
		s.run.Removed += n
		if err != nil {
			return err
		}
	}
	return nil
}

// findSuspects notes the messages that may go, and tells the user of those that are held.
func (s *scheduler) findSuspects(ctx context.Context) error {
	names := slices.Clone(s.deletions.formerCollections)
	for _, p := range s.parts {
		names = append(names, p.state.Collection)
	}
	slices.Sort(names)
	// A daemon hears of a mass deletion a few messages at a time.
	recent, err := s.recentlyRemoved(ctx)
	if err != nil {
		return err
	}
	held := 0
	all := recent
	s.deletions.suspects = map[string][]model.ID{}
	for _, name := range slices.Compact(names) {
		c, err := s.handle().Collection(name)
		if err != nil {
			return err
		}
		ids, err := forget.Unsighted(ctx, c, s.Name)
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
		if mass := all > manyMessages || deleted > fewMessages && deleted > (state.Messages+recent)/10; mass && (s.pass == nil || !s.pass.ConfirmDeletions) {
			held += len(ids)
		} else {
			s.deletions.suspects[name] = ids
		}
	}
	if root := s.parts[0]; root.state.HeldDeletions != held {
		root.state.HeldDeletions = held
		if held > 0 && s.pass == nil {
			s.Log.Warn("a mass deletion is held until `skein sync "+s.Name+" --confirm-deletions`", "messages", held)
		}
	}
	return nil
}

func (s *scheduler) recentlyRemoved(ctx context.Context) (int, error) {
	runs, err := journal.Runs(ctx, s.handle().System(), s.Name)
	removed := s.run.Removed
	for _, run := range runs {
		if run.Trigger == confirmed {
			break
		}
		if run.ID != s.run.ID && time.Since(run.Saved) < window {
			removed += run.Removed
		}
	}
	return removed, err
}
