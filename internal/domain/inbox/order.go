package inbox

import (
	"cmp"
	"slices"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

// InOrder returns a thread's messages in the order in which they were written, as far as that can be told.
// A reply comes after the message that it answers, whatever the dates say. So a sender cannot
// keep the last word by a date in the future.
func InOrder(members []*model.Message) []*model.Message {
	positions := positionsOf(members)
	ordered := slices.Clone(members)
	slices.SortFunc(ordered, func(a, b *model.Message) int {
		first := positions[a.ID]
		second := positions[b.ID]
		if order := cmp.Or(first.date.Compare(second.date), cmp.Compare(first.depth, second.depth)); order != 0 {
			return order
		}
		return model.Chronological(a, b)
	})
	return ordered
}

// A position is a message's place in time. A message that is not dated after its parent has its
// parent's date, and a depth of one more.
type position struct {
	date  time.Time
	depth int
}

func positionsOf(members []*model.Message) map[model.ID]position {
	horizon := store.NewHorizon()
	byID := model.ByID(members)
	positions := make(map[model.ID]position, len(members))
	for _, m := range members {
		var unplaced []*model.Message // m and its ancestors, the nearest first
		for next := m; next != nil; next = byID[next.Parent] {
			if _, placed := positions[next.ID]; placed {
				break
			}
			positions[next.ID] = position{date: horizon.CredibleDate(next)}
			unplaced = append(unplaced, next)
		}
		for _, reply := range slices.Backward(unplaced) {
			parent, hasParent := positions[reply.Parent]
			if hasParent && !positions[reply.ID].date.After(parent.date) {
				positions[reply.ID] = position{date: parent.date, depth: parent.depth + 1}
			}
		}
	}
	return positions
}
