package memory

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/usererr"
)

// maxVotes is how many of the latest votes count.
const maxVotes = 20

// A Change corrects a memory. What it leaves out stays.
type Change struct {
	Text     string            `json:"text,omitempty"`
	Metadata map[string]string `json:"metadata,omitempty" doc:"Replaces all of it."`
	Expires  *time.Time        `json:"expires,omitempty"`
}

func (c Change) apply(v *version) error {
	if c.Text != "" {
		v.Text = strings.TrimSpace(c.Text)
	}
	if c.Metadata != nil {
		v.Metadata = c.Metadata
	}
	if c.Expires != nil {
		v.Expires = c.Expires.UTC()
	}
	return v.check()
}

// Update gives a memory a new version. A fact that has changed is better superseded,
// so that the old value can still be asked for.
func (s *Store) Update(ctx context.Context, agent Agent, id string, c Change) (Memory, error) {
	for {
		m, err := s.tryUpdate(ctx, agent, id, c)
		if !errors.Is(err, errOvertaken) {
			return m, err
		}
	}
}

var errOvertaken = errors.New("the memory has changed meanwhile")

// tryUpdate screens and embeds outside the write lock, so another write may overtake it.
func (s *Store) tryUpdate(ctx context.Context, agent Agent, id string, c Change) (Memory, error) {
	_, old, err := s.open(ctx, agent, id, nil)
	if err != nil {
		return Memory{}, err
	}
	corrected := old.clone()
	if err := c.apply(corrected.latest()); err != nil {
		return Memory{}, err
	}
	if corrected.latest().expired(corrected.Starts) && !corrected.Starts.IsZero() {
		return Memory{}, errExpiresBeforeStart
	}
	screen, err := s.screener(ctx)
	if err != nil {
		return Memory{}, err
	}
	screen(corrected)
	m := mutation{action: "update memory", apply: func(r *record) error {
		switch {
		case !agent.mayChange(r):
			return usererr.Errorf(usererr.Forbidden, "the memory is not this agent's alone to change; supersede it instead")
		case !reflect.DeepEqual(r.latest(), old.latest()) || r.searchable() != old.searchable():
			return errOvertaken
		}
		v := *corrected.latest()
		v.Stamp = model.Stamp{Writer: agent.Writer, Time: model.Now()}
		r.Versions = append(r.Versions, v)
		r.Hold = r.Hold.With(corrected.Hold)
		return nil
	}}
	if corrected.searchable() != old.searchable() {
		m.vector = s.vectorOf(ctx, corrected)
	}
	return s.mutate(ctx, agent, id, m)
}

// Rate notes whether a recalled memory helped.
func (s *Store) Rate(ctx context.Context, agent Agent, id string, helpful bool) (Memory, error) {
	return s.mutate(ctx, agent, id, mutation{action: "feedback", apply: func(r *record) error {
		r.Votes = append(r.Votes, vote{model.Stamp{Writer: agent.Writer, Time: model.Now()}, helpful})
		r.Votes = r.Votes[max(0, len(r.Votes)-maxVotes):]
		return nil
	}})
}

// Retract takes back what an agent has said of a memory, if others have said it too,
// and reports whether that was so. Otherwise the memory is the agent's to forget.
func (s *Store) Retract(ctx context.Context, agent Agent, id string) (bool, error) {
	byAgent := func(a assertion) bool { return a.agent() == agent.Name }
	byOther := func(a assertion) bool { return !byAgent(a) }
	retracted := false
	_, err := s.mutate(ctx, agent, id, mutation{action: "retract memory", apply: func(r *record) error {
		if !agent.Admin && (r.Pinned || !slices.ContainsFunc(r.Assertions, byAgent)) {
			return usererr.Errorf(usererr.Forbidden,
				"the memory is another agent's, or pinned; supersede it instead, or use a key with the role admin")
		}
		retracted = !agent.Admin && slices.ContainsFunc(r.Assertions, byOther)
		if retracted {
			r.keep(byOther)
		}
		return nil
	}})
	return retracted, err
}
