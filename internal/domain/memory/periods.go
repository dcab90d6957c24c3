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
func (b *book) periods(agent string, values []*record, now time.Time) []Period {
	wanted := map[model.ID]bool{}
	for _, r := range values {
		wanted[r.ID] = true
	}
	var periods []Period
	open := map[model.ID]int{} // The index of each period that has not ended.
	t := timeline{book: b, standing: map[model.ID]*standing{}, contenders: map[string][]model.ID{}}
	for _, e := range inTurn(b.eventsFor(agent)) {
		t.apply(e)
		for id, i := range open {
			if t.standing[id].status != Current {
				periods[i].Until = e.turn
				delete(open, id)
			}
		}
		id := e.of.ID
		if _, isOpen := open[id]; wanted[id] && !isOpen && t.standing[id].status == Current {
			open[id] = len(periods)
			periods = append(periods, Period{ID: id, From: e.turn})
		}
	}
	for i, p := range periods {
		v := b.byID[p.ID].latest()
		if v.expired(now) && (p.Until.IsZero() || v.Expires.Before(p.Until)) {
			periods[i].Until = v.Expires
		}
	}
	return periods
}

// eventsFor returns the assertions that count, of the memories that an agent sees.
func (b *book) eventsFor(agent string) []event {
	var events []event
	for _, r := range b.all {
		if r.Private && r.Owner != agent || !b.sound[r.ID] {
			continue
		}
		for i, a := range r.Assertions {
			if b.counts(a) {
				events = append(events, event{assertion: &r.Assertions[i], of: r, turn: a.Observed})
			}
		}
	}
	return events
}
