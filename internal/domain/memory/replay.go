package memory

import (
	"cmp"
	"slices"
	"time"

	"github.com/skein/skein/internal/base/model"
)

// An event is an assertion with its turn: when it takes effect.
type event struct {
	*assertion
	of   *record
	turn time.Time
}

// A timeline is the state of a replay.
type timeline struct {
	*book
	standing map[model.ID]*standing
	// contenders holds each slot's current memory, and those in conflict with it.
	contenders map[string][]model.ID
}

// replay derives the standings of what an agent sees from the assertions observed by a moment.
func (b *book) replay(agent string, asOf time.Time) map[model.ID]*standing {
	t := timeline{book: b, standing: map[model.ID]*standing{}, contenders: map[string][]model.ID{}}
	var events []event
	for _, r := range b.all {
		switch {
		case r.Private && r.Owner != agent:
		case !b.sound[r.ID]:
			t.standing[r.ID] = &standing{status: Held, basis: &r.Assertions[0], authority: r.Assertions[0].Authority}
			if r.Hold != nil && r.Hold.Level == model.Review {
				t.standing[r.ID].status = InReview
			}
		default:
			for i, a := range r.Assertions {
				if b.counts(a) && (asOf.IsZero() || !a.Observed.After(asOf)) {
					events = append(events, event{&r.Assertions[i], r, a.Observed})
				}
			}
		}
	}
	for _, e := range inTurn(events) {
		t.apply(e)
	}
	return t.standing
}

// inTurn orders events as they were observed, but none before what it names as superseded.
func inTurn(events []event) []event {
	slices.SortStableFunc(events, func(x, y event) int { return x.Time.Compare(y.Time) })
	lastTurn := map[model.ID]time.Time{}
	for i := range events {
		e := &events[i]
		for _, id := range e.Supersedes {
			if lastTurn[id].After(e.turn) {
				e.turn = lastTurn[id]
			}
		}
		if e.turn.After(lastTurn[e.of.ID]) {
			lastTurn[e.of.ID] = e.turn
		}
	}
	slices.SortFunc(events, func(x, y event) int {
		return cmp.Or(x.turn.Compare(y.turn), x.Time.Compare(y.Time), model.CompareIDs(x.of.ID, y.of.ID))
	})
	return events
}

// apply makes an event's memory current, unless something stronger stands in its way.
func (t *timeline) apply(e event) {
	self := t.standing[e.of.ID]
	if self == nil {
		self = &standing{}
		t.standing[e.of.ID] = self
	}
	wasCurrent := self.status == Current
	authority := e.Authority
	self.basis = e.assertion
	if wasCurrent {
		authority = higher(authority, self.authority)
	}
	var (
		slot      = e.of.slot()
		displaced []*standing
	)
	for _, id := range slices.Concat(t.contenders[slot], e.Supersedes) {
		rival := t.standing[id]
		switch {
		case rival == nil || rival == self || !t.sound[id] || rival.status == Superseded:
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
	s := t.standing[id]
	return s.status == Current && !r.latest().expired(e.Observed) && (s.authority.Rank() > e.Authority.Rank() || r.Pinned && !e.Admin)
}

func higher(a, b model.Authority) model.Authority {
	if b.Rank() > a.Rank() {
		return b
	}
	return a
}
