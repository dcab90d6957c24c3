package memory

import (
	"context"
	"maps"
	"reflect"
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

// An Edit gathers one transaction's changes to memories.
type Edit struct {
	before *book
	// changed holds nil for a memory that is removed.
	changed map[model.ID]*record
}

// BeginEdit reads all memories, for a transaction that is about something else.
func BeginEdit(ctx context.Context, r store.Reader) (*Edit, error) {
	b, err := (&store.RecordCache[record, *book]{Kind: model.MemoryRecord, Digest: bookOf}).Load(ctx, r)
	return newEdit(b), err
}

func newEdit(before *book) *Edit { return &Edit{before, map[model.ID]*record{}} }

// touch returns a memory's copy, to be changed.
func (e *Edit) touch(r *record) *record {
	if e.changed[r.ID] == nil {
		e.changed[r.ID] = r.clone()
	}
	return e.changed[r.ID]
}

// records returns all memories as the edit has them so far.
func (e *Edit) records() []*record {
	all := maps.Clone(e.before.byID)
	maps.Copy(all, e.changed)
	return slices.DeleteFunc(slices.Collect(maps.Values(all)), func(r *record) bool { return r == nil })
}

// An Effect names the memories that an edit changes. Each is in one list.
type Effect struct {
	Removed, Held []model.ID
	// Restored are current again, and Edited have changed in some other way.
	Restored, Edited []model.ID
}

// Plan adds the edit to changes, with the nodes of all memories whose status it moves.
func (e *Edit) Plan(ctx context.Context, r store.Reader, changes *model.Changeset) (Effect, error) {
	_, effect, err := e.plan(ctx, r, changes)
	return effect, err
}

func (e *Edit) plan(ctx context.Context, r store.Reader, changes *model.Changeset) (_ *book, effect Effect, _ error) {
	if len(e.changed) == 0 {
		return e.before, effect, nil
	}
	changes.Records = append(changes.Records, e.writes()...)
	for id, m := range e.changed {
		if m == nil {
			effect.Removed = append(effect.Removed, id)
			changes.DropMemories = append(changes.DropMemories, id)
		}
	}
	after := newBook(e.records())
	replaced := after.replacements()
	wasReplaced := e.before.replacements()
	for _, m := range after.all {
		now := after.own(m).status
		was := Status("")
		if old := e.before.byID[m.ID]; old != nil {
			was = e.before.own(old).status
		}
		switch {
		case e.before.sound[m.ID] && !after.sound[m.ID]:
			effect.Held = append(effect.Held, m.ID)
		case was != "" && was != Current && now == Current:
			effect.Restored = append(effect.Restored, m.ID)
		case e.changed[m.ID] != nil:
			effect.Edited = append(effect.Edited, m.ID)
		}
		if e.changed[m.ID] != nil || now != was || !slices.Equal(replaced[m.ID], wasReplaced[m.ID]) {
			n := node(m, after.own(m), replaced[m.ID])
			n.FormerStatus = string(was)
			changes.Memories = append(changes.Memories, n)
		}
	}
	return after, effect, store.Announce(ctx, r, changes, model.MemoryRecord)
}

// writes returns the records that the edit changes or removes.
func (e *Edit) writes() (records []model.Record) {
	for id, m := range e.changed {
		if m == nil {
			records = append(records, model.Record{Kind: model.MemoryRecord, Key: id.String()})
		} else if !reflect.DeepEqual(m, e.before.byID[id]) {
			records = append(records, model.JSONRecord(model.MemoryRecord, id.String(), m))
		}
	}
	return records
}

// replacements returns the memories that each one has superseded.
func (b *book) replacements() map[model.ID][]model.ID {
	replaced := map[model.ID][]model.ID{}
	for _, r := range b.all {
		if s := b.own(r); s.status == Superseded {
			replaced[s.other] = append(replaced[s.other], r.ID)
		}
	}
	return replaced
}

func node(r *record, s *standing, replaced []model.ID) model.MemoryNode {
	n := model.MemoryNode{
		ID: r.ID, Text: r.latest().Text, Type: r.Type, Subject: r.Subject, Key: r.Key,
		Status: string(s.status), Writer: r.latest().Writer, Observed: s.basis.Observed, Supersedes: replaced,
	}
	for _, source := range r.sources() {
		n.DerivedFrom = append(n.DerivedFrom, source.ID)
	}
	return n
}

// Add adds those of the records that the collection lacks, and returns their ids. They may
// come in any order: one that rests on a memory which has yet to come is held until then.
func (e *Edit) Add(records []Record) (added []model.ID) {
	for _, r := range records {
		if e.before.byID[r.ID()] == nil && e.changed[r.ID()] == nil {
			e.changed[r.ID()] = r.stored.clone()
			added = append(added, r.ID())
		}
	}
	return added
}
