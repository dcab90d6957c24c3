package threading

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/skein/skein/internal/base/model"
)

// pause is the longest silence within one conversation of a chat.
//
// Time is cut into slots of this length. The lines of a slot therefore share a
// thread, and a new line can join only its own slot's and those on either side.
const pause = 30 * time.Minute

// dayBreak ends the conversation of a chat that never pauses. It is the time after
// midnight UTC at which most of Europe and the Americas have stopped talking.
const dayBreak = 6 * time.Hour

func isLine(m *model.Message) bool {
	return m.Claims.Channel != "" && len(m.Claims.Groups) == 0 && !m.Date.IsZero()
}

// slot returns the anchor of the slot that lies offset slots from m's.
func slot(ns model.Namespace, m *model.Message, offset time.Duration) model.ID {
	start := m.Date.Add(offset * pause).Truncate(pause)
	return ns.Group("talk:" + strconv.FormatInt(start.Unix(), 10) + ":" + m.Claims.Channel)
}

// nearbySlots returns the anchors of the conversations that the messages could join.
func nearbySlots(ns model.Namespace, messages []*model.Message) (slots []model.ID) {
	for _, m := range messages {
		if isLine(m) {
			slots = append(slots, slot(ns, m, -1), slot(ns, m, 0), slot(ns, m, 1))
		}
	}
	return slots
}

// splitLines divides a chat's lines into its running talk, by channel and then by
// date, and the roots of its provider's threads, which stand apart with their replies.
func splitLines(ns model.Namespace, messages []*model.Message) (talk, roots []*model.Message) {
	isRoot := map[model.ID]bool{}
	for _, m := range messages {
		if m.Claims.Channel != "" && len(m.Claims.Groups) > 0 && len(m.Claims.Parents) > 0 {
			isRoot[ns.Message(m.Kind, m.Claims.Parents[0])] = true
		}
	}
	for _, m := range messages {
		switch {
		case !isLine(m):
		case isRoot[m.ID]:
			roots = append(roots, m)
		default:
			talk = append(talk, m)
		}
	}
	slices.SortFunc(talk, func(a, b *model.Message) int {
		return cmp.Or(cmp.Compare(a.Claims.Channel, b.Claims.Channel), a.Date.Compare(b.Date))
	})
	return talk, roots
}

// continues reports whether a line of talk goes on from the one before it.
func continues(before, m *model.Message) bool {
	day := func(t time.Time) time.Time { return t.Add(-dayBreak).Truncate(24 * time.Hour) }
	return before.Claims.Channel == m.Claims.Channel && m.Date.Sub(before.Date) <= pause && day(before.Date).Equal(day(m.Date))
}
