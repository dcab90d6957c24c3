package memory

import (
	"context"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

// UpgradeCollection lets a test interrupt an upgrade.
var UpgradeCollection = upgradeCollection

// A FullReplay replays all of a collection's records at once, without the index. Tests hold the
// incremental results to it.
type FullReplay struct{ snapshot *snapshot }

func ReplayAll(ctx context.Context, r store.Reader) (FullReplay, error) {
	var ids []model.ID
	byID := map[model.ID]*record{}
	for page, err := range Pages(ctx, r) {
		if err != nil {
			return FullReplay{}, err
		}
		for _, m := range page {
			ids = append(ids, m.ID())
			byID[m.ID()] = m.stored
		}
	}
	return FullReplay{snapshotOf(ids, func(id model.ID) *record { return byID[id] })}, nil
}

// Nodes returns what the store should have for each memory.
func (f FullReplay) Nodes() map[model.ID]model.MemoryNode {
	nodes := map[model.ID]model.MemoryNode{}
	for _, r := range f.snapshot.all {
		nodes[r.ID] = f.snapshot.derive(r).node(r)
	}
	return nodes
}

// Current returns the memories that are current for an agent and an audience as of a moment, oldest first.
func (f FullReplay) Current(agent Agent, allUsers bool, asOf time.Time) []model.ID {
	var ids []model.ID
	states := f.snapshot.states(agent.viewer(), asOf)
	of := audience{users: agent.users(), all: allUsers}
	for _, r := range f.snapshot.all {
		if states[r.ID] != nil && agent.recalls(r) && of.includes(r) && present("", r, states[r.ID], asOf).Status == Current {
			ids = append(ids, r.ID)
		}
	}
	return ids
}

// ClosureSize returns how many memories it takes to tell one's status for a user.
func ClosureSize(ctx context.Context, r store.Reader, id model.ID, user string) (int, error) {
	ids, err := loaderFor(r, []string{user}).closure(ctx, []model.ID{id})
	return len(ids), err
}
