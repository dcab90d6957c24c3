package memory

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/skein/skein/internal/model"
	"github.com/skein/skein/internal/store"
)

// maxVotes is how many of the latest votes count.
const maxVotes = 20

// A Change corrects a memory. What it leaves out stays.
type Change struct {
	Text     string            `json:"text,omitempty"`
	Metadata map[string]string `json:"metadata,omitempty" doc:"Replaces all of it."`
	Expires  *time.Time        `json:"expires,omitempty"`
}

// Update gives a memory a new version. A fact that has changed is better superseded,
// so that the old value can still be asked for.
func (s *Shelf) Update(ctx context.Context, agent Agent, id string, c Change) (Memory, error) {
	known, err := s.mirror.Load(ctx, s.collection)
	if err != nil {
		return Memory{}, err
	}
	old, err := known.find(agent, id)
	if err != nil {
		return Memory{}, err
	}
	draft := old.clone()
	v := draft.latest()
	if c.Text != "" {
		v.Text = strings.TrimSpace(c.Text)
	}
	if c.Metadata != nil {
		v.Metadata = c.Metadata
	}
	if c.Expires != nil {
		v.Expires = c.Expires.UTC()
	}
	if err := v.check(); err != nil {
		return Memory{}, err
	}
	if err := s.screen(ctx, draft); err != nil {
		return Memory{}, err
	}
	return s.change(ctx, agent, "update memory", id, func(e *Edit, r *record) error {
		// New words must not inherit an authority that their writer could not give.
		outranked := slices.ContainsFunc(r.Assertions, func(a assertion) bool { return a.Upheld || a.Authority.Rank() > agent.Trust.Rank() })
		if !agent.Admin && (r.Owner != agent.Name || r.Pinned || outranked) {
			return errorf(Forbidden, "the memory is not this agent's alone to change; supersede it instead")
		}
		r = e.touch(r)
		v.Stamp = model.Stamp{Writer: agent.Writer, Time: model.Now()}
		r.Versions, r.Vector, r.Hold = append(r.Versions, *v), draft.Vector, r.Hold.With(draft.Hold)
		return nil
	})
}

// Rate notes whether a recalled memory helped.
func (s *Shelf) Rate(ctx context.Context, agent Agent, id string, helpful bool) (Memory, error) {
	return s.change(ctx, agent, "feedback", id, func(e *Edit, r *record) error {
		r = e.touch(r)
		r.Votes = append(r.Votes, vote{model.Stamp{Writer: agent.Writer, Time: model.Now()}, helpful})
		r.Votes = r.Votes[max(0, len(r.Votes)-maxVotes):]
		return nil
	})
}

// Retract takes back what an agent has said of a memory, if others have said it too,
// and reports whether that was so. Otherwise the memory is the agent's to forget.
func (s *Shelf) Retract(ctx context.Context, agent Agent, id string) (retracted bool, _ error) {
	_, err := s.change(ctx, agent, "retract memory", id, func(e *Edit, r *record) error {
		others := slices.DeleteFunc(slices.Clone(r.Assertions), func(a assertion) bool {
			name, _, _ := strings.Cut(a.Writer, "/")
			return name == agent.Name
		})
		switch retracted = !agent.Admin && len(others) > 0; {
		case !agent.Admin && (len(others) == len(r.Assertions) || r.Pinned):
			return errorf(Forbidden, "the memory is another agent's, or pinned; supersede it instead, or use a key with the role admin")
		case retracted:
			e.touch(r).Assertions = others
		}
		return nil
	})
	return retracted, err
}

// Waiting returns the memories that are held or in review, oldest first.
func (s *Shelf) Waiting(ctx context.Context, agent Agent) (waiting []Memory, _ error) {
	b, err := s.mirror.Load(ctx, s.collection)
	if err != nil {
		return nil, err
	}
	for _, r := range b.all {
		if standing := b.own(r); agent.sees(b, r) && (standing.status == Held || standing.status == InReview) {
			waiting = append(waiting, present(s.collection.Name(), r, standing, time.Time{}))
		}
	}
	return waiting, nil
}

// Hold gives memories a hold, and returns how many had none.
func (s *Shelf) Hold(ctx context.Context, agent Agent, ids []model.ID, hold *model.Hold) (n int, _ error) {
	_, err := s.update(ctx, agent, "hold", func(_ context.Context, _ store.Reader, e *Edit) error {
		for _, id := range ids {
			if r := e.before.byID[id]; r != nil && r.Hold == nil {
				e.touch(r).Hold = hold
			}
		}
		n = len(e.changed)
		return nil
	})
	return n, err
}

// Release lifts the holds of memories, undoes their rollback, and decides their conflicts
// for them. It returns how many it frees; one that rests on something held stays so.
func (s *Shelf) Release(ctx context.Context, agent Agent, ids []model.ID) (freed int, _ error) {
	after, err := s.update(ctx, agent, "release", func(_ context.Context, _ store.Reader, e *Edit) error {
		for _, id := range ids {
			r := e.before.byID[id]
			if r == nil {
				continue
			}
			inConflict := e.before.sound[id] && e.before.own(r).status == InReview
			rolledBack := !slices.ContainsFunc(r.Assertions, func(a assertion) bool { return !a.Withdrawn })
			r = e.touch(r)
			r.Hold = nil
			for i, a := range r.Assertions {
				r.Assertions[i].Withdrawn, r.Assertions[i].Upheld = a.Withdrawn && !rolledBack, a.Upheld || inConflict
			}
		}
		return nil
	})
	for _, id := range ids {
		if err == nil && after.sound[id] {
			freed++
		}
	}
	return freed, err
}
