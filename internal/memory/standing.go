package memory

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/skein/skein/internal/model"
)

// A Status says whether a memory holds.
type Status string

// The statuses. Only a current memory is recalled.
const (
	Current    Status = "current"
	Superseded Status = "superseded"
	Expired    Status = "expired"
	// InReview is a memory that contradicts a stronger one, or has lost a source.
	InReview Status = "review"
	// Held is a memory that is quarantined, rolled back, or rests on something held.
	Held Status = "held"
)

// A standing is what follows for one memory from all assertions.
type standing struct {
	status Status
	// other is the memory that replaced it, or that it contradicts.
	other model.ID
	// basis is the latest assertion that counts, and authority the highest since it became current.
	basis     *assertion
	authority model.Authority
}

// A book is all of a collection's memories at one moment. It is safe for concurrent use.
type book struct {
	all  []*record // oldest first
	byID map[model.ID]*record
	// sound are those with no hold, and an assertion whose sources are all sound.
	sound map[model.ID]bool
	// hasPrivate holds the agents that see more than the shared memories.
	hasPrivate map[string]bool

	mu    sync.Mutex
	today map[string]map[model.ID]*standing // by agent
}

func newBook(records []*record) *book {
	b := &book{all: records, byID: map[model.ID]*record{}, sound: map[model.ID]bool{}, hasPrivate: map[string]bool{}, today: map[string]map[model.ID]*standing{}}
	slices.SortFunc(b.all, func(x, y *record) int {
		return cmp.Or(x.Versions[0].Time.Compare(y.Versions[0].Time), model.CompareIDs(x.ID, y.ID))
	})
	for _, r := range b.all {
		b.byID[r.ID], b.hasPrivate[r.Owner] = r, b.hasPrivate[r.Owner] || r.Private
	}
	// Sources are mostly older than what rests on them, so this takes two rounds.
	for before := -1; len(b.sound) > before; {
		before = len(b.sound)
		for _, r := range b.all {
			if !b.sound[r.ID] && r.Hold == nil && slices.ContainsFunc(r.Assertions, b.counts) {
				b.sound[r.ID] = true
			}
		}
	}
	return b
}

func bookOf(byKey map[string]*record) *book { return newBook(slices.Collect(maps.Values(byKey))) }

func (b *book) counts(a assertion) bool {
	return !a.Withdrawn && !slices.ContainsFunc(a.Sources, func(s Source) bool { return s.Held || s.Type == FromMemory && !b.sound[s.ID] })
}

// standings returns those of the memories that an agent sees, as of a moment, or with
// all that is known for the zero time. A memory not yet observed then has none.
func (b *book) standings(agent string, asOf time.Time) map[model.ID]*standing {
	if !b.hasPrivate[agent] {
		agent = ""
	}
	if !asOf.IsZero() {
		return b.replay(agent, asOf)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.today[agent] == nil {
		b.today[agent] = b.replay(agent, asOf)
	}
	return b.today[agent]
}

// own returns a memory's standing among those that can see it.
func (b *book) own(r *record) *standing {
	if r.Private {
		return b.standings(r.Owner, time.Time{})[r.ID]
	}
	return b.standings("", time.Time{})[r.ID]
}

type event struct {
	*assertion
	of *record
	at time.Time
}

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
					events = append(events, event{&r.Assertions[i], r, b.turnOf(a)})
				}
			}
		}
	}
	slices.SortStableFunc(events, func(x, y event) int { return cmp.Or(x.at.Compare(y.at), x.Time.Compare(y.Time)) })
	for _, e := range events {
		t.apply(e)
	}
	return t.standing
}

// turnOf is when an assertion takes effect: when it was observed, but never before
// what it names as superseded.
func (b *book) turnOf(a assertion) time.Time {
	turn := a.Observed
	for _, id := range a.Supersedes {
		if target := b.byID[id]; target != nil {
			for _, theirs := range target.Assertions {
				if theirs.Time.Before(a.Time) && theirs.Observed.After(turn) {
					turn = theirs.Observed
				}
			}
		}
	}
	return turn
}

type timeline struct {
	*book
	standing map[model.ID]*standing
	// contenders holds each slot's current memory, and those in conflict with it.
	contenders map[string][]model.ID
}

// apply makes an event's memory current, unless something stronger stands in its way.
func (t *timeline) apply(e event) {
	self, slot := t.standing[e.of.ID], e.of.slot()
	if self == nil {
		self = &standing{}
		t.standing[e.of.ID] = self
	}
	wasCurrent, authority := self.status == Current, e.Authority
	if self.basis = e.assertion; wasCurrent && self.authority.Rank() > authority.Rank() {
		authority = self.authority
	}
	var displaced []*standing
	for _, id := range slices.Concat(t.contenders[slot], e.Supersedes) {
		rival := t.standing[id]
		if rival == nil || rival == self || !t.sound[id] || rival.status == Superseded {
			continue
		}
		stronger := rival.status == Current && rival.authority.Rank() > authority.Rank() && !t.byID[id].latest().expired(e.Observed)
		switch {
		case stronger && e.Upheld:
			authority = rival.authority
		case stronger && wasCurrent:
			continue
		case stronger:
			if self.status, self.other, self.authority = InReview, id, authority; slot != "" {
				t.contenders[slot] = append(t.contenders[slot], e.of.ID)
			}
			return
		}
		displaced = append(displaced, rival)
	}
	for _, rival := range displaced {
		rival.status, rival.other = Superseded, e.of.ID
	}
	if self.status, self.other, self.authority = Current, model.None, authority; slot != "" {
		t.contenders[slot] = []model.ID{e.of.ID}
	}
}
