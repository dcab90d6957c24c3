package memory

import (
	"maps"
	"slices"
	"time"

	"github.com/skein/skein/internal/base/model"
)

// A Period is a stretch of time in which one value of a fact was current.
type Period struct {
	ID    model.ID  `json:"id" doc:"Of the memory, which is among the values."`
	From  time.Time `json:"from"`
	Until time.Time `json:"until,omitzero" doc:"When it was superseded or expired. Absent while it is current."`
}

// periods returns when each of the values was current for a viewer, in order. A value
// that returns is one memory with several periods.
func (snap *snapshot) periods(v viewer, values []*record) []Period {
	c := chronicle{timeline: snap.newTimeline(), users: v.users, values: map[model.ID]bool{}, open: map[model.ID]int{}}
	for _, r := range values {
		c.values[r.ID] = true
	}
	// A shared value returns when the user's value that shadows it expires. That may be of another fact, and no value here.
	var expiries []time.Time
	for _, r := range snap.all {
		if r.User != "" && r.latest().expired(snap.now) {
			expiries = append(expiries, r.latest().Expires)
		}
	}
	slices.SortFunc(expiries, time.Time.Compare)
	for _, e := range snap.events(v.agent, time.Time{}, startedBy(snap.now)) {
		for len(expiries) > 0 && expiries[0].Before(e.effective) {
			c.note(expiries[0])
			expiries = expiries[1:]
		}
		c.apply(e)
		if !slices.Contains(c.current, e.of) {
			c.current = append(c.current, e.of)
		}
		c.note(e.effective)
	}
	for _, at := range expiries {
		c.note(at)
	}
	for i, p := range c.periods {
		latest := snap.byID[p.ID].latest()
		if latest.expired(snap.now) && (p.Until.IsZero() || latest.Expires.Before(p.Until)) {
			c.periods[i].Until = latest.Expires
		}
	}
	return slices.DeleteFunc(c.periods, func(p Period) bool { return !p.Until.IsZero() && p.Until.Before(p.From) })
}

// A chronicle is a replay that notes the periods of some values.
type chronicle struct {
	*timeline
	users  []string
	values map[model.ID]bool
	// current has the memories that are current, shadowed or not.
	current []*record
	periods []Period
	// open has the index of each period that has not ended.
	open map[model.ID]int
}

// note ends and begins periods as the replay stands at a moment.
func (c *chronicle) note(at time.Time) {
	c.current = slices.DeleteFunc(c.current, func(r *record) bool { return c.state[r.ID].status != Current })
	shadows := c.shadows(c.current, c.state, c.users, at)
	maps.DeleteFunc(c.open, func(id model.ID, i int) bool {
		ends := c.state[id].status != Current || shadows[id] != model.None
		if ends {
			c.periods[i].Until = at
		}
		return ends
	})
	for _, r := range c.current {
		if _, isOpen := c.open[r.ID]; c.values[r.ID] && !isOpen && shadows[r.ID] == model.None {
			c.open[r.ID] = len(c.periods)
			c.periods = append(c.periods, Period{ID: r.ID, From: at})
		}
	}
}
