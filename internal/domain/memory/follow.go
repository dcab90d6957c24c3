package memory

import (
	"context"
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

// SetHeld notes which of some messages are held now. What rests on them follows.
func (e *Edit) SetHeld(messages map[model.ID]bool) {
	for _, r := range e.records() {
		for i, a := range r.Assertions {
			for j, s := range a.Sources {
				if held, named := messages[s.ID]; named && held != s.Held {
					e.touch(r).Assertions[i].Sources[j].Held = held
				}
			}
		}
	}
}

// Recheck frees what rests on messages that were taken for held, but are in the graph.
func (e *Edit) Recheck(ctx context.Context, r store.Reader) error {
	var doubtful store.Selection
	for _, m := range e.before.all {
		for _, s := range m.sources() {
			if s.Held {
				doubtful.IDs = append(doubtful.IDs, s.ID)
			}
		}
	}
	if len(doubtful.IDs) == 0 {
		return nil
	}
	inGraph, err := r.Messages(ctx, doubtful)
	held := map[model.ID]bool{}
	for _, m := range inGraph {
		held[m.ID] = false
	}
	e.SetHeld(held)
	return err
}

// Forget removes the memories among ids, and every memory that rests on those ids alone. One that
// has other grounds loses those sources. It goes to review, since its text may tell what was
// forgotten, unless someone has asserted it without them.
func (e *Edit) Forget(ids []model.ID) { e.ForgetAs(Agent{Admin: true}, ids) }

// ForgetAs is Forget within an agent's rights. Unless it is an admin, it removes nothing that
// another has asserted.
func (e *Edit) ForgetAs(agent Agent, ids []model.ID) {
	e.removeSources(agent, ids, &model.Hold{Level: model.Review, Reasons: []string{"one of its sources was forgotten"}})
}

// Expire is Forget for messages that have merely aged, and sends nothing to review.
func (e *Edit) Expire(ids []model.ID) { e.removeSources(Agent{Admin: true}, ids, nil) }

func (e *Edit) removeSources(agent Agent, ids []model.ID, hold *model.Hold) {
	gone := map[model.ID]bool{}
	for _, id := range ids {
		gone[id] = true
	}
	lost := func(s Source) bool { return gone[s.ID] }
	survives := func(a assertion) bool {
		return !agent.Admin && a.agent() != agent.Name ||
			len(a.Sources) == 0 || slices.ContainsFunc(a.Sources, func(s Source) bool { return !lost(s) })
	}
	untouched := func(a assertion) bool { return !a.Withdrawn && !slices.ContainsFunc(a.Sources, lost) }
	all := e.records()
	for before := -1; len(gone) > before; {
		before = len(gone)
		for _, r := range all {
			if !slices.ContainsFunc(r.Assertions, survives) {
				gone[r.ID] = true
			}
		}
	}
	for _, r := range all {
		if gone[r.ID] {
			e.changed[r.ID] = nil
		} else if slices.ContainsFunc(r.sources(), lost) {
			r = e.touch(r)
			if !slices.ContainsFunc(r.Assertions, untouched) {
				r.Hold = r.Hold.With(hold)
			}
			r.keep(survives)
			for i, a := range r.Assertions {
				r.Assertions[i].Sources = slices.DeleteFunc(a.Sources, lost)
			}
		}
	}
}

// IDs returns those of all memories.
func (e *Edit) IDs() (ids []model.ID) {
	for _, r := range e.before.all {
		ids = append(ids, r.ID)
	}
	return ids
}

// Text returns a memory's text before the edit, or "" if the agent may not look at it.
func (e *Edit) Text(agent Agent, id model.ID) string {
	r := e.before.byID[id]
	if r == nil || !agent.sees(e.before, r) {
		return ""
	}
	return r.latest().Text
}

// Redact passes each text of a memory through redact: subject, key, metadata and all versions.
// It leaves out a memory that the edit has removed, or that the agent may not look at.
func (e *Edit) Redact(agent Agent, id model.ID, redact func(string) string) {
	r, touched := e.changed[id]
	if !touched {
		r = e.before.byID[id]
	}
	if r == nil || !agent.sees(e.before, r) {
		return
	}
	changed := false
	pass := func(text string) string {
		redacted := redact(text)
		changed = changed || redacted != text
		return redacted
	}
	r = r.clone()
	for i := range r.Versions {
		r.rewrite(&r.Versions[i], pass)
	}
	if changed {
		r.Vector = vector{}
		e.changed[id] = r
	}
}

// RollBack withdraws the assertions, corrections and votes whose stamps pass a test.
func (e *Edit) RollBack(undone func(model.Stamp) bool) {
	for _, r := range e.records() {
		for i, a := range r.Assertions {
			if undone(a.Stamp) && !a.Withdrawn {
				e.touch(r).Assertions[i].Withdrawn = true
			}
		}
		corrections := slices.DeleteFunc(slices.Clone(r.Versions[1:]), func(v version) bool { return undone(v.Stamp) })
		if len(corrections) < len(r.Versions)-1 {
			c := e.touch(r)
			c.Versions = append(c.Versions[:1], corrections...)
			c.Vector = vector{}
		}
		if votes := slices.DeleteFunc(slices.Clone(r.Votes), func(v vote) bool { return undone(v.Stamp) }); len(votes) < len(r.Votes) {
			e.touch(r).Votes = votes
		}
	}
}
