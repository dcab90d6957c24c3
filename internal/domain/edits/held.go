package edits

import (
	"slices"

	"github.com/skein/skein/internal/base/model"
)

// heldRecords returns the record of each family whose held messages have changed.
// If a family has none left, the record has no value, which deletes it. The change feed reads
// these records, as an array of messages under the family's id.
func (s *Set) heldRecords() (records []model.Record) {
	isHeldChange := func(d *Staged) bool { return (d.wasHeld() || d.held()) && d.changed() }
	for first, family := range s.families {
		if !slices.ContainsFunc(family, isHeldChange) {
			continue
		}
		var held []model.Message
		for _, d := range family {
			if d.held() {
				m := d.Message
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
