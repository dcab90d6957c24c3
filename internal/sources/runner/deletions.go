package runner

import (
	"context"
	"slices"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/govern/forget"
	"github.com/skein/skein/internal/sources/journal"
)

// A broken server can look the same as an emptied folder, so a mass deletion waits for the user.
// Deletions are a mass if, within deletionWindow, they come to more than manyMessages in the
// source, or to more than fewMessages and a tenth of one collection.
const (
	fewMessages    = 10
	manyMessages   = 500
	deletionWindow = time.Hour
)

// confirmedTrigger is the trigger of a run that may carry out a mass deletion.
const confirmedTrigger = "confirmation"

// deletions is the state of the policy on_delete = "remove".
//
// A move looks like a deletion until the other folder has been synced. So the
// messages without a sighting are noted, all parts are synced once more, and only
// those that still have none are removed.
type deletions struct {
	// formerCollections are those of parts that have gone.
	formerCollections []string
	// candidates holds, by collection, the messages that the pass under way decides on.
	candidates map[string][]model.ID
}

// applyDeletions is called when a run is out of work. It reports whether it has
// given the run more.
func (s *scheduler) applyDeletions(ctx context.Context) (more bool) {
	candidates := s.deletions.candidates
	s.deletions.candidates = nil
	incomplete := slices.ContainsFunc(s.parts, (*part).isBehind)
	if !s.RemoveDeleted || incomplete || len(s.chosen()) < len(s.parts) {
		return false
	}
	err := s.remove(ctx, candidates)
	if err == nil {
		err = s.findCandidates(ctx)
	}
	if err != nil {
		s.run.Error = "remove deleted mail: " + err.Error()
	}
	// If this was the second look already, new candidates wait for the next run.
	if err != nil || candidates != nil || len(s.deletions.candidates) == 0 {
		s.deletions.candidates = nil
		return false
	}
	s.request(s.root(), "")
	return true
}

// isBehind reports whether the part fails or has work left. A message may have moved to such a part unseen.
func (p *part) isBehind() bool { return p.state.Error != "" || p.Name != "" && p.state.Note != "" }

func (s *scheduler) remove(ctx context.Context, candidates map[string][]model.ID) error {
	for name, ids := range candidates {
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

// findCandidates notes the messages that may be removed, and tells the user of those that await confirmation.
func (s *scheduler) findCandidates(ctx context.Context) error {
	names := slices.Clone(s.deletions.formerCollections)
	for _, p := range s.parts {
		names = append(names, p.state.Collection)
	}
	slices.Sort(names)
	// A daemon learns of a mass deletion a few messages at a time, so recent removals count too.
	recent, err := s.recentlyRemoved(ctx)
	if err != nil {
		return err
	}
	confirmed := s.pass != nil && s.pass.ConfirmDeletions
	waiting := 0
	inSource := recent
	s.deletions.candidates = map[string][]model.ID{}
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
		inSource += len(ids)
		inCollection := recent + len(ids)
		tenth := (state.Messages + recent) / 10
		isMass := inSource > manyMessages || inCollection > fewMessages && inCollection > tenth
		if isMass && !confirmed {
			waiting += len(ids)
		} else {
			s.deletions.candidates[name] = ids
		}
	}
	if root := s.root(); root.state.HeldDeletions != waiting {
		root.state.HeldDeletions = waiting
		if waiting > 0 && s.pass == nil {
			s.Log.Warn("a mass deletion waits for `skein sync "+s.Name+" --confirm-deletions`", "messages", waiting)
		}
	}
	return nil
}

// recentlyRemoved counts the removals within deletionWindow, since the user last confirmed any.
func (s *scheduler) recentlyRemoved(ctx context.Context) (int, error) {
	runs, err := journal.Runs(ctx, s.handle().System(), s.Name)
	if err != nil {
		return 0, err
	}
	removed := s.run.Removed
	for _, run := range runs {
		if run.Trigger == confirmedTrigger {
			break
		}
		if run.ID != s.run.ID && time.Since(run.Saved) < deletionWindow {
			removed += run.Removed
		}
	}
	return removed, nil
}
