package search

import (
	"context"
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

// nearBest is the share of the best score from which a message is about the question's subject, whatever words it has.
const nearBest = 0.85

// matchLatest returns the latest messages that have each of the question's terms.
func (r *run) matchLatest(ctx context.Context, limit int) (matches []store.Match, _ error) {
	page := store.Page{Filter: r.required.Filter, Limit: limit}
	page.Filter.Wording = store.Wording{} // The store has room for only so many terms.
	for _, t := range r.terms[:min(len(r.terms), maxLatestTerms)] {
		page.Filter.Terms = append(page.Filter.Terms, slices.Concat(t.forms, t.senders[:min(len(t.senders), maxLatestTerms)]))
	}
	for messages, err := range store.NewHorizon().Latest(ctx, r.collection, page) {
		if err != nil {
			return nil, err
		}
		for _, m := range messages {
			matches = append(matches, store.Match{Message: m.ID, Thread: m.Thread})
		}
		break
	}
	return matches, nil
}

// maxLatestTerms is how many of the rarest terms, and of a name's handles, [run.matchLatest] asks for.
const maxLatestTerms = 12

// latestFirst moves the good matches to the front, the latest first. A good match has all of the
// question's terms outside its quotes, or nearly the best score.
// If the question names a sender of some of them, only those move.
func latestFirst(ranked []*scored, terms []term) []*scored {
	good := slices.DeleteFunc(slices.Clone(ranked), func(s *scored) bool {
		isBorrowed := func(t term) bool { return t.use(s.Profile).IsIncidental() }
		hasTerms := s.coverage == 1 && !slices.ContainsFunc(terms, isBorrowed)
		return !hasTerms && s.score < nearBest*ranked[0].score
	})
	fromNamed := slices.DeleteFunc(slices.Clone(good), func(s *scored) bool {
		return !slices.ContainsFunc(terms, func(t term) bool { return t.namesSender(s.Profile) })
	})
	if len(fromNamed) > 0 {
		good = fromNamed
	}
	horizon := store.NewHorizon()
	slices.SortFunc(good, func(a, b *scored) int {
		return horizon.Compare(&model.Message{Date: b.Date, ID: b.Message}, &model.Message{Date: a.Date, ID: a.Message})
	})
	// They take over the best scores, by which several collections' results are merged.
	scores := make([]float64, len(good))
	for i := range good {
		scores[i] = ranked[i].score
	}
	for i, s := range good {
		s.score = scores[i]
	}
	return append(good, slices.DeleteFunc(ranked, func(s *scored) bool { return slices.Contains(good, s) })...)
}
