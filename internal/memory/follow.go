package memory

import (
	"context"
	"slices"

	"github.com/skein/skein/internal/model"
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

// Forget removes the memories among ids, and every memory that rests on those ids alone.
// One that has other grounds loses those sources, and goes to review.
func (e *Edit) Forget(ids []model.ID) { e.ForgetAs(Agent{Admin: true}, ids) }

// ForgetAs is Forget within an agent's rights. Unless it is an admin, it removes nothing that
// another has asserted, and sends nothing to review that does not need the lost sources.
func (e *Edit) ForgetAs(agent Agent, ids []model.ID) {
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
			if r = e.touch(r); agent.Admin || !slices.ContainsFunc(r.Assertions, untouched) {
				r.Hold = r.Hold.With(&model.Hold{Level: model.Review, Reasons: []string{"one of its sources was forgotten"}})
			}
			r.keep(survives)
			for i, a := range r.Assertions {
				r.Assertions[i].Sources = slices.DeleteFunc(a.Sources, lost)
			}
		}
	}
}

// IDs returns those of all memories, or of those whose subject passes a test.
func (e *Edit) IDs(subject func(string) bool) (ids []model.ID) {
	for _, r := range e.before.all {
		if subject == nil || subject(r.Subject) {
			ids = append(ids, r.ID)
		}
	}
	return ids
}

// Redact passes every text of every memory through redact, and returns how many memories it changed.
func (e *Edit) Redact(redact func(string) string) (n int) {
	for _, r := range e.records() {
		c, changed := r.clone(), false
		pass := func(text string) string {
			redacted := redact(text)
			changed = changed || redacted != text
			return redacted
		}
		for i := range c.Versions {
			c.rewrite(&c.Versions[i], pass)
		}
		if changed {
			c.Vector, e.changed[r.ID], n = vector{}, c, n+1
		}
	}
	return n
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
			c.Versions, c.Vector = append(c.Versions[:1], corrections...), vector{}
		}
		if votes := slices.DeleteFunc(slices.Clone(r.Votes), func(v vote) bool { return undone(v.Stamp) }); len(votes) < len(r.Votes) {
			e.touch(r).Votes = votes
		}
	}
}
