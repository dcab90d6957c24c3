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
// Time is cut into slots of this length, and each slot with lines has an anchor. All lines of a
// slot are in one thread, and a new line can only join the threads of its own slot and of the two
// next to it. So three look-ups find its neighbours.
const pause = 30 * time.Minute

// dayBreak is the time of day, in UTC, at which a conversation ends even if the chat never
// pauses. At that hour most of Europe and the Americas are quiet.
const dayBreak = 6 * time.Hour

// isLine reports whether m is a dated chat message outside the provider's threads.
func isLine(m *model.Message) bool {
	return m.Claims.Channel != "" && len(m.Claims.Groups) == 0 && !m.Date.IsZero()
}

// slot returns the anchor of m's time slot, or of the slot that is offset slots later.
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

// splitLines returns the lines among the messages, in two groups. Roots are the lines that have
// replies in a provider's thread; each forms a thread with its replies. All others are the running
// conversation, sorted by channel and then by date.
func splitLines(ns model.Namespace, messages []*model.Message) (running, roots []*model.Message) {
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
			running = append(running, m)
		}
	}
	slices.SortFunc(running, func(a, b *model.Message) int {
		return cmp.Or(cmp.Compare(a.Claims.Channel, b.Claims.Channel), a.Date.Compare(b.Date))
	})
	return running, roots
}

// continues reports whether line m belongs to the same conversation as the line before it.
func continues(before, m *model.Message) bool {
	day := func(t time.Time) time.Time { return t.Add(-dayBreak).Truncate(24 * time.Hour) }
	return before.Claims.Channel == m.Claims.Channel && m.Date.Sub(before.Date) <= pause && day(before.Date).Equal(day(m.Date))
}
