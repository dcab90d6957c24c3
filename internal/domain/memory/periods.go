package memory

import (
	"time"

	"github.com/skein/skein/internal/base/model"
)

// A Period is a stretch of time in which one value of a fact was current.
type Period struct {
	ID    model.ID  `json:"id" doc:"Of the memory, which is among the values."`
	From  time.Time `json:"from"`
	Until time.Time `json:"until,omitzero" doc:"When it was superseded or expired. Absent while it is current."`
}

// periods returns when each of the values was current for an agent, in order. A value
// that returns is one memory with several periods.
func (snap *snapshot) periods(agent string, values []*record, now time.Time) []Period {
	wanted := map[model.ID]bool{}
	for _, r := range values {
		wanted[r.ID] = true
	}
	var periods []Period
	open := map[model.ID]int{} // The index of each period that has not ended.
	t := snap.newTimeline()
	for _, e := range snap.events(agent, time.Time{}) {
		t.apply(e)
		for id, i := range open {
			if t.state[id].status != Current {
				periods[i].Until = e.effective
				delete(open, id)
			}
		}
		id := e.of.ID
		if _, isOpen := open[id]; wanted[id] && !isOpen && t.state[id].status == Current {
			open[id] = len(periods)
			periods = append(periods, Period{ID: id, From: e.effective})
		}
	}
	for i, p := range periods {
		v := snap.byID[p.ID].latest()
		if v.expired(now) && (p.Until.IsZero() || v.Expires.Before(p.Until)) {
			periods[i].Until = v.Expires
		}
	}
	return periods
}
