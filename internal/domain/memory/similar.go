package memory

import (
	"context"
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

const (
	// Two memories are similar from this cosine on.
	similarCosine = 0.6
	maxSimilar    = 5
)

// similar returns the current memories nearest in meaning to one that has just been written,
// of those that it could supersede.
func (s *Store) similar(ctx context.Context, agent Agent, written Memory, v vector) ([]Memory, error) {
	if v.values == nil {
		return nil, nil
	}
	state, err := s.collection.State(ctx)
	if err != nil || state.Embedding != v.embedding() {
		return nil, err
	}
	agent.Vault = written.Type == Vault
	match := store.MemoryQuery{Vector: v.values, Filter: currentClass.filter(agent), Limit: maxSimilar + 1} // One is itself.
	if agent.Vault {
		match.Filter.With = []string{typeFacet(Vault)}
	}
	l := newLoader(s.collection)
	// The index cannot tell what has expired, so it may take a wider search to fill the list.
	for ; ; match.Limit *= widening {
		nearest, cosines, err := s.nearEnough(ctx, l, match)
		if err != nil {
			return nil, err
		}
		snap, err := l.snapshot(ctx, nearest...)
		if err != nil {
			return nil, err
		}
		var similar []Memory
		for _, r := range snap.all {
			if cosines[r.ID] < similarCosine || r.ID == written.ID || !agent.recalls(r) {
				continue
			}
			if m := s.show(snap, agent, r); m.Status == Current {
				m.Score = rounded(cosines[r.ID])
				similar = append(similar, m)
			}
		}
		if len(similar) >= maxSimilar || len(nearest) < match.Limit {
			slices.SortStableFunc(similar, Ranked)
			return similar[:min(len(similar), maxSimilar)], nil
		}
	}
}

// nearEnough returns those matches that reach similarCosine, and the cosines of all.
func (s *Store) nearEnough(ctx context.Context, l *loader, match store.MemoryQuery) ([]model.ID, map[model.ID]float64, error) {
	ids, err := s.collection.MatchMemories(ctx, match)
	if err != nil {
		return nil, nil, err
	}
	records, err := l.records(ctx, ids)
	if err != nil {
		return nil, nil, err
	}
	cosines, err := s.cosines(ctx, match.Vector, records)
	if err != nil {
		return nil, nil, err
	}
	return slices.DeleteFunc(ids, func(id model.ID) bool { return cosines[id] < similarCosine }), cosines, nil
}
