package memory

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/skein/skein/internal/base/model"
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
