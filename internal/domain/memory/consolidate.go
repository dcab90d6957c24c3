package memory

import (
	"context"
	"maps"
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store/audit"
)

// Consolidate merges each of the named drawn memories with its near-duplicates, in one transaction, and returns
// how many memories it has merged away. Pass it the ids that [Store.RememberDrawn] gave; run goes into the audit log.
//
// Near-duplicates have the same user, subject, key and gist (gist.go), so they never differ in a number, a date, a
// name or a negation. The memory that stays gains the other's assertions as they are, each with its sources,
// quotes, sender, model and run. So why, forgetting and rollback reach each, and an agreeing sender gains no say.
func (s *Store) Consolidate(ctx context.Context, agent Agent, run string, ids []model.ID) (int, error) {
	merged := 0
	entry := audit.Entry{Action: "consolidate", Run: run}
	err := s.audited(ctx, agent, entry, func(ctx context.Context, e *Edit, _ *model.Changeset) error {
		merged = 0
		named, err := e.records(ctx, ids)
		if err != nil {
			return err
		}
		var links []string
		for _, r := range named {
			if r.isDrawn() && agent.reaches(r) {
				links = append(links, r.gistLink())
			}
		}
		for _, link := range sortedSet(links) {
			n, err := e.consolidate(ctx, link)
			if err != nil {
				return err
			}
			merged += n
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	return merged, nil
}

// consolidate merges the memories with one gist into the oldest of them that holds.
func (e *Edit) consolidate(ctx context.Context, gistLink string) (merged int, _ error) {
	ids, err := e.linked(ctx, []string{gistLink})
	if err != nil || len(ids) < 2 {
		return 0, err
	}
	snap, err := e.snapshot(ctx, ids...)
	if err != nil {
		return 0, err
	}
	alike := slices.DeleteFunc(slices.Clone(snap.all), func(r *record) bool { return !slices.Contains(ids, r.ID) })
	holds := func(r *record) bool { return snap.own(r).status == Current || snap.own(r).status == Upcoming }
	first := slices.IndexFunc(alike, holds)
	if first < 0 {
		return 0, nil
	}
	kept := alike[first].clone()
	for _, r := range alike {
		echoes := snap.own(r).status == Superseded && snap.own(r).other == kept.ID
		if r.ID == kept.ID || !holds(r) && !echoes || !agree(kept.latest().Metadata, r.latest().Metadata) {
			continue
		}
		// A memory that someone has corrected or built on keeps its id.
		referrers, err := e.linked(ctx, []string{sourceLink(r.ID), supersedesLink(r.ID)})
		if err != nil {
			return 0, err
		}
		if len(referrers) == 0 && len(r.Versions) == 1 {
			kept.absorb(r)
			e.edited[r.ID] = nil
			merged++
		}
	}
	if merged > 0 {
		e.put(kept)
	}
	return merged, nil
}

func (r *record) absorb(duplicate *record) {
	r.Assertions = append(r.Assertions, duplicate.Assertions...)
	r.Votes = append(r.Votes, duplicate.Votes...)
	r.Votes = r.Votes[max(0, len(r.Votes)-maxVotes):]
	if offered := duplicate.latest().Metadata; !includes(r.latest().Metadata, offered) {
		wider := maps.Clone(offered)
		maps.Copy(wider, r.latest().Metadata)
		r.latest().Metadata = wider
	}
}
