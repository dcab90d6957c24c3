package forget

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/domain/edits"
	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/audit"
)

const rollback = "rollback"

// An Undo names some writes: those of a run, or of a key or a source since a time.
type Undo struct {
	Run    string    `json:"run,omitempty"`
	Key    string    `json:"key,omitempty" doc:"A key's id, or an agent's name for all of its keys."`
	Source string    `json:"source,omitempty"`
	Since  time.Time `json:"since,omitzero" doc:"Needed with a key or a source."`
}

// period says from when on u applies, if it has a time.
func (u Undo) period() string {
	if u.Since.IsZero() {
		return ""
	}
	return " since " + u.Since.Format(time.RFC3339)
}

// covers reports whether one of the writes made a sighting.
func (u Undo) covers(s model.Sighting) bool {
	byRun := u.Run != "" && u.Run == s.Run
	bySource := u.Source != "" && u.Source == s.Source
	return (byRun || bySource || audit.Names(u.Key, s.Writer)) && !s.Time.Before(u.Since)
}

// apply withdraws a message's sightings that u covers, and returns their number. It holds a message
// that has none left. A rollback also holds a message that the writes have edited, since its earlier text is not kept.
func (u Undo) apply(set *edits.Set, d *edits.Staged, isRollback bool) int {
	n := set.RemoveSightings(d, u.covers)
	switch {
	case n > 0 && len(d.Sightings) == 0:
		d.Hold = d.Hold.With(&model.Hold{Level: model.Quarantine, Reasons: []string{model.RolledBack}})
	case isRollback && d.Editor != nil && u.covers(*d.Editor):
		d.Hold = d.Hold.With(&model.Hold{Level: model.Review, Reasons: []string{model.EditRolledBack}})
		d.Editor = nil
		d.Sightings = slices.Clone(d.Sightings)
		for i := range d.Sightings {
			d.Sightings[i].Version = "" // Reading its source again now brings that source's text back.
		}
	}
	return n
}

// Rollback plans to undo some writes.
func Rollback(ctx context.Context, h *store.Handle, c store.Collection, agent memory.Agent, u Undo) (*Plan, error) {
	named := slices.DeleteFunc([]string{u.Run, u.Key, u.Source}, func(s string) bool { return s == "" })
	switch {
	case len(named) != 1:
		return nil, usererr.New(usererr.Invalid, "name one run, one key or one source to roll back")
	case u.Run == "" && u.Since.IsZero():
		return nil, usererr.New(usererr.Invalid, "say since when to roll that key or source back")
	case u.Since.UTC().Year() < 1 || u.Since.UTC().Year() > 9999:
		return nil, usererr.New(usererr.Invalid, "the time is out of range; write it as RFC 3339, in UTC")
	}
	u.Since = u.Since.UTC()
	ids, err := written(ctx, c, audit.Filter{Run: u.Run, By: u.Key, Source: u.Source, After: u.Since})
	if err != nil {
		return nil, err
	}
	if len(ids) == 0 {
		const hint = "`skein audit --writes` lists runs and keys"
		return nil, fmt.Errorf("%w: the audit log of this collection has no such writes%s; %s", ErrNothing, u.period(), hint)
	}
	p, err := newPlan(ctx, h, c, agent, rollback)
	if err != nil {
		return nil, err
	}
	p.Undo = u
	p.Since = u.Since
	p.editMemories = func(edit *memory.Edit) {
		nowHeld := map[model.ID]bool{}
		for id, item := range p.messages {
			if item.Change == held {
				nowHeld[id] = true
			}
		}
		edit.SetHeld(nowHeld)
		edit.RollBack(func(s model.Stamp) bool { return u.covers(model.Sighting{Writer: s.Writer, Time: s.Time}) })
		edit.RollBackRun(u.Run)
	}
	if err := p.dryRun(ctx, ids); err != nil {
		return nil, err
	}
	return p, p.predict(ctx)
}

// freeMemories releases the memories that the first transaction held in vain: another source has
// shown their message since the dry run, so that message is not held after all.
func (j *job) freeMemories(ctx context.Context, r store.Reader, changes *model.Changeset) (Effect, error) {
	edit := memory.BeginEdit(ctx, r)
	edit.Recheck()
	if _, err := edit.Plan(changes); err != nil {
		return Effect{}, err
	}
	return Effect{}, audit.Append(ctx, r, changes, j.entry())
}
