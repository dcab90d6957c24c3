package memory

import (
	"cmp"
	"slices"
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

// A state is what follows for one memory from all assertions.
type state struct {
	status Status
	// other is the memory that replaced it, or that it contradicts.
	other model.ID
	// basis is the latest assertion that counts, and authority the highest since it became current.
	basis     *assertion
	authority model.Authority
}

// A snapshot is some memories at one moment, with all that their statuses depend on, as
// [loader.closure] finds it. Replaying it gives each of them the status that a replay of the
// whole collection would. It is for one goroutine.
type snapshot struct {
	all  []*record // oldest first
	byID map[model.ID]*record
	// usable are those with no hold, and with an assertion that counts.
	usable map[model.ID]bool
	// privateOwners are the agents that see more than the shared memories, sorted.
	privateOwners []string

	// today keeps the states as of now, by agent, and replaced the result of [snapshot.replacedBy].
	today    map[string]map[model.ID]*state
	replaced map[model.ID][]model.ID
}

// snapshotOf takes one version of each memory, and leaves out those for which there is none.
func snapshotOf(ids []model.ID, version func(model.ID) *record) *snapshot {
	snap := &snapshot{
		all:    existing(ids, version),
		byID:   make(map[model.ID]*record, len(ids)),
		usable: make(map[model.ID]bool, len(ids)),
		today:  map[string]map[model.ID]*state{},
	}
	slices.SortFunc(snap.all, func(x, y *record) int {
		return cmp.Or(x.Versions[0].Time.Compare(y.Versions[0].Time), model.CompareIDs(x.ID, y.ID))
	})
	for _, r := range snap.all {
		snap.byID[r.ID] = r
		if r.Private {
			snap.privateOwners = append(snap.privateOwners, r.Owner)
		}
	}
	snap.privateOwners = sortedSet(snap.privateOwners)
	// Sources are mostly older than what rests on them, so this usually takes two rounds.
	for before := -1; len(snap.usable) > before; {
		before = len(snap.usable)
		for _, r := range snap.all {
			if !snap.usable[r.ID] && r.Hold == nil && slices.ContainsFunc(r.Assertions, snap.counts) {
				snap.usable[r.ID] = true
			}
		}
	}
	return snap
}

// counts reports whether an assertion takes part in a replay: it is not withdrawn, and none of its sources is held.
func (snap *snapshot) counts(a assertion) bool {
	held := func(s Source) bool { return s.Held || s.Type == FromMemory && !snap.usable[s.ID] }
	return !a.Withdrawn && !slices.ContainsFunc(a.Sources, held)
}

// states returns those of the memories that an agent sees, as of a moment, or with
// all that is known for the zero time. A memory not yet observed then has none.
func (snap *snapshot) states(agent string, asOf time.Time) map[model.ID]*state {
	if _, ownsSome := slices.BinarySearch(snap.privateOwners, agent); !ownsSome {
		agent = ""
	}
	if !asOf.IsZero() {
		return snap.replay(agent, asOf)
	}
	if snap.today[agent] == nil {
		snap.today[agent] = snap.replay(agent, asOf)
	}
	return snap.today[agent]
}

// replacedBy returns the memories that one has superseded, oldest first.
func (snap *snapshot) replacedBy(id model.ID) []model.ID {
	if snap.replaced == nil {
		snap.replaced = map[model.ID][]model.ID{}
		for _, r := range snap.all {
			if s := snap.own(r); s.status == Superseded {
				snap.replaced[s.other] = append(snap.replaced[s.other], r.ID)
			}
		}
	}
	return snap.replaced[id]
}

// own returns a memory's state among those that can see it.
func (snap *snapshot) own(r *record) *state {
	if r.Private {
		return snap.states(r.Owner, time.Time{})[r.ID]
	}
	return snap.states("", time.Time{})[r.ID]
}
