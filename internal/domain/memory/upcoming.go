package memory

import (
	"context"
	"slices"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

// A Successor is an upcoming memory that will replace a current one.
type Successor struct {
	ID     model.ID  `json:"id"`
	Text   string    `json:"text"`
	Starts time.Time `json:"starts"`
}

func startedBy(at time.Time) func(*record) bool {
	return func(r *record) bool { return !r.Starts.After(at) }
}

// startedByLastWrite passes the memories that had started when their fact was last asserted.
// What a store keeps follows from that, and so from the records alone, whatever the time is now.
func (snap *snapshot) startedByLastWrite() func(*record) bool {
	lastWrite := map[string]time.Time{}
	for _, r := range snap.all {
		fact := r.factOrID()
		for _, a := range r.Assertions {
			lastWrite[fact] = later(lastWrite[fact], a.Time)
		}
	}
	return func(r *record) bool { return !r.Starts.After(lastWrite[r.factOrID()]) }
}

// A reading is a snapshot as one caller may see it.
type reading struct {
	*snapshot
	agent  Agent
	viewer viewer
	// view is nil unless the caller's key is narrowed.
	view store.View
	asOf time.Time
}

// addSuccessors gives each current memory the upcoming ones that will replace it.
func (rd reading) addSuccessors(ctx context.Context, memories []Memory) error {
	if len(rd.starting) == 0 {
		return nil
	}
	states := rd.states(rd.viewer, rd.asOf)
	upcoming := slices.DeleteFunc(slices.Clone(rd.starting), func(r *record) bool {
		return states[r.ID] == nil || states[r.ID].status != Upcoming || !rd.agent.recalls(r)
	})
	upcoming, err := within(ctx, rd.view, upcoming)
	if err != nil {
		return err
	}
	slices.SortStableFunc(upcoming, func(x, y *record) int { return x.Starts.Compare(y.Starts) })
	for i, m := range memories {
		for _, next := range upcoming {
			if m.Status == Current && rd.willReplace(next, rd.byID[m.ID]) {
				successor := Successor{ID: next.ID, Text: next.versionAt(rd.asOf).Text, Starts: next.Starts}
				memories[i].Upcoming = append(memories[i].Upcoming, successor)
			}
		}
	}
	return nil
}

// predecessors returns the current memories that a memory will replace, if it is upcoming.
func (rd reading) predecessors(states map[model.ID]*state, id model.ID) []model.ID {
	if states[id].status != Upcoming {
		return nil
	}
	var ids []model.ID
	for _, r := range rd.all {
		if s := states[r.ID]; s != nil && s.status == Current && rd.willReplace(rd.byID[id], r) {
			ids = append(ids, r.ID)
		}
	}
	return ids
}

// willReplace reports whether an upcoming memory will supersede or shadow r for the viewer.
func (rd reading) willReplace(next, r *record) bool {
	sameSlot := r.Key != "" && r.slot() == next.slot()
	if !sameSlot && !slices.Contains(rd.namedBy(next), r.ID) {
		return false
	}
	return next.User == r.User || slices.Contains(rd.viewer.users, next.User) && !r.Pinned
}

// withoutMentioned drops the upcoming memories that a current one of the answer mentions.
func withoutMentioned(answer []Memory) []Memory {
	mentioned := map[model.ID]bool{}
	for _, m := range answer {
		for _, next := range m.Upcoming {
			mentioned[next.ID] = true
		}
	}
	return slices.DeleteFunc(answer, func(m Memory) bool { return mentioned[m.ID] })
}
