package edits

import (
	"slices"

	"github.com/skein/skein/internal/base/model"
)

// heldRecords returns the records of the families whose held messages have changed.
func (s *Set) heldRecords() (records []model.Record) {
	for first, family := range s.families {
		if !slices.ContainsFunc(family, func(d *Staged) bool { return (d.wasHeld() || d.held()) && d.changed() }) {
			continue
		}
		var held []model.Message
		for _, d := range family {
			if m := d.Message; d.held() {
				m.Placement = model.Placement{}
				held = append(held, m)
			}
		}
		if len(held) == 0 {
			records = append(records, model.Record{Kind: model.HeldRecord, Key: first.String()})
		} else {
			records = append(records, model.JSONRecord(model.HeldRecord, first.String(), held))
		}
	}
	return records
}
