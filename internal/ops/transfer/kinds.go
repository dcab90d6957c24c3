package transfer

import (
	"maps"
	"slices"

	"github.com/skein/skein/internal/base/model"
)

// A class says how records reach another store.
type class int

const (
	// left records stay where they are: the target derives its own, or they tell of a process or a browser.
	left class = iota + 1
	// plain records are compared whole in each round of a mirror.
	plain
	// byMessage records are too many for that. Their key is an id that the audit log names when they change.
	byMessage
	// system records are merged into the target's, since those serve its other collections too.
	system
	// particular records have code of their own.
	particular
)

// classes has every kind of record. A restore takes each on terms of its own, so a new kind
// that is not left also needs a line in [restoration.restoreRecords].
var classes = map[model.RecordKind]class{
	model.AnchorRecord: left, model.TopicRecord: left, model.CacheLogRecord: left, model.JobRecord: left,
	model.LeaseRecord: left, "signin": left,

	model.PolicyRecord: plain, model.RejectRecord: plain, model.DeletedRecord: plain, model.ChatRecord: plain,

	model.HeldRecord: byMessage, model.UnsightedRecord: byMessage, model.SuccessorRecord: byMessage,

	model.PartRecord: system, model.RunRecord: system, model.FetchRecord: system,

	model.AuditRecord: particular, model.ReadsRecord: particular, model.KeyRecord: particular, model.CursorRecord: particular,
	model.SightingRecord: particular, model.TombstoneRecord: particular, model.Format1TombstoneRecord: particular, model.LinkRecord: particular, model.MemoryRecord: particular,
}

func (c class) kinds() []model.RecordKind {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(classes)), func(kind model.RecordKind) bool { return classes[kind] != c })
}
