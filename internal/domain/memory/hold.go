package memory

import (
	"context"
	"slices"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

// Waiting returns the memories that are held or in review, oldest first.
func (s *Store) Waiting(ctx context.Context, agent Agent) (waiting []Memory, _ error) {
	b, err := s.mirror.Load(ctx, s.collection)
	if err != nil {
		return nil, err
	}
	for _, r := range b.all {
		if standing := b.own(r); agent.sees(b, r) && (standing.status == Held || standing.status == InReview) {
			waiting = append(waiting, present(s.collection.Name(), r, standing, time.Time{}))
		}
	}
	return waiting, nil
}

// Hold gives memories a hold, and returns how many had none.
func (s *Store) Hold(ctx context.Context, agent Agent, ids []model.ID, hold *model.Hold) (n int, _ error) {
	_, err := s.update(ctx, agent, "hold", func(_ context.Context, _ store.Reader, e *Edit) error {
		for _, id := range ids {
			if r := e.before.byID[id]; r != nil && r.Hold == nil {
				e.touch(r).Hold = hold
			}
		}
		n = len(e.changed)
		return nil
	})
	return n, err
}

// Release lifts the holds of memories, undoes their rollback, and decides their conflicts
// for them. It returns how many it frees; one that rests on something held stays so.
func (s *Store) Release(ctx context.Context, agent Agent, ids []model.ID) (freed int, _ error) {
	after, err := s.update(ctx, agent, "release", func(_ context.Context, _ store.Reader, e *Edit) error {
		for _, id := range ids {
			r := e.before.byID[id]
			if r == nil {
				continue
			}
			inConflict := e.before.sound[id] && e.before.own(r).status == InReview
			rolledBack := !slices.ContainsFunc(r.Assertions, func(a assertion) bool { return !a.Withdrawn })
			r = e.touch(r)
			r.Hold = nil
			for i, a := range r.Assertions {
				r.Assertions[i].Withdrawn, r.Assertions[i].Upheld = a.Withdrawn && !rolledBack, a.Upheld || inConflict
			}
		}
		return nil
	})
	for _, id := range ids {
		if err == nil && after.sound[id] {
			freed++
		}
	}
	return freed, err
}
