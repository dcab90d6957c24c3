package memory

import (
	"cmp"
	"slices"
	"time"

	"github.com/skein/skein/internal/base/model"
)

// An event is an assertion that counts.
type event struct {
	*assertion
	of *record
	// effective is when it takes effect, which is no earlier than it was observed.
	effective time.Time
}

// A timeline is the state of a replay.
type timeline struct {
	*snapshot
	state map[model.ID]*state
	// contenders holds each slot's current memory, and those in conflict with it.
	contenders map[string][]model.ID
}

func (snap *snapshot) newTimeline() *timeline {
	return &timeline{snapshot: snap, state: map[model.ID]*state{}, contenders: map[string][]model.ID{}}
}

// replay derives the states of what an agent sees from the assertions observed by a moment.
func (snap *snapshot) replay(agent string, asOf time.Time) map[model.ID]*state {
	t := snap.newTimeline()
	for _, r := range snap.all {
		if snap.usable[r.ID] || r.Private && r.Owner != agent {
			continue
		}
		held := &state{status: Held, basis: &r.Assertions[0], authority: r.Assertions[0].Authority}
		if r.Hold != nil && r.Hold.Level == model.Review {
			held.status = InReview
		}
		t.state[r.ID] = held
	}
	for _, e := range snap.events(agent, asOf) {
		t.apply(e)
	}
	return t.state
}

// events returns, in order, the assertions that count and were observed by a moment, of the memories that an agent sees.
func (snap *snapshot) events(agent string, asOf time.Time) []event {
	var events []event
	for _, r := range snap.all {
		if !snap.usable[r.ID] || r.Private && r.Owner != agent {
			continue
		}
		for i, a := range r.Assertions {
			if snap.counts(a) && (asOf.IsZero() || !a.Observed.After(asOf)) {
				events = append(events, event{assertion: &r.Assertions[i], of: r, effective: a.Observed})
			}
		}
	}
	return inEffectOrder(events)
}

// inEffectOrder orders events as they were observed, but none before what it names as superseded.
func inEffectOrder(events []event) []event {
	slices.SortStableFunc(events, func(x, y event) int { return x.Time.Compare(y.Time) })
	lastEffective := map[model.ID]time.Time{}
	for i := range events {
		e := &events[i]
		for _, id := range e.Supersedes {
			if lastEffective[id].After(e.effective) {
				e.effective = lastEffective[id]
			}
		}
		if e.effective.After(lastEffective[e.of.ID]) {
			lastEffective[e.of.ID] = e.effective
		}
	}
	slices.SortStableFunc(events, func(x, y event) int {
		return cmp.Or(x.effective.Compare(y.effective), x.Time.Compare(y.Time), model.CompareIDs(x.of.ID, y.of.ID))
	})
	return events
}

// apply makes an event's memory current, unless something stronger stands in its way.
func (t *timeline) apply(e event) {
	self := t.state[e.of.ID]
	if self == nil {
		self = &state{}
		t.state[e.of.ID] = self
	}
	wasCurrent := self.status == Current
	authority := e.Authority
	self.basis = e.assertion
	if wasCurrent {
		authority = higher(authority, self.authority)
	}
	var (
		slot      = e.of.slot()
		displaced []*state
	)
	for _, id := range slices.Concat(t.contenders[slot], e.Supersedes) {
		rival := t.state[id]
		switch {
		case rival == nil || rival == self || !t.usable[id] || rival.status == Superseded:
		case !t.withstands(id, e):
			displaced = append(displaced, rival)
		case e.Upheld:
			displaced = append(displaced, rival)
			authority = higher(authority, rival.authority)
		case !wasCurrent:
			self.status = InReview
			self.other = id
			self.authority = authority
			if slot != "" {
				t.contenders[slot] = append(t.contenders[slot], e.of.ID)
			}
			return
		}
	}
	for _, rival := range displaced {
		rival.status = Superseded
		rival.other = e.of.ID
	}
	self.status = Current
	self.other = model.None
	self.authority = authority
	if slot != "" {
		t.contenders[slot] = []model.ID{e.of.ID}
	}
}

// withstands reports whether a memory is too strong for an event to retire. Only the event's
// own authority counts, or anyone could borrow an approved memory's by repeating it.
func (t *timeline) withstands(id model.ID, e event) bool {
	r := t.byID[id]
	s := t.state[id]
	if s.status != Current || r.latest().expired(e.Observed) {
		return false
	}
	return s.authority.Rank() > e.Authority.Rank() || r.Pinned && !e.Admin
}

func higher(a, b model.Authority) model.Authority {
	if b.Rank() > a.Rank() {
		return b
	}
	return a
}
