package search

import (
	"context"
	"maps"

	"golang.org/x/sync/errgroup"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

// minCandidates is the smallest number of candidates that a search asks each index for.
const minCandidates = 100

// chunksPerMessage is how many more chunks are asked for, since several may be of one message.
const chunksPerMessage = 2

// candidates are the messages that the store's indexes have proposed.
type candidates struct {
	// messages maps each candidate to its thread.
	messages map[model.ID]model.ID
	// threads are the threads whose first messages are read too.
	threads map[model.ID]bool
	// moreByWords is true if the full-text index may have more matches than it was asked for.
	moreByWords bool
}

// collectCandidates joins the lists of matches. It takes the threads of only the first leading
// matches in each: reading threads is most of a search's cost, and seldom lifts a weak candidate.
func collectCandidates(leading int, lists ...[]store.Match) candidates {
	c := candidates{messages: map[model.ID]model.ID{}, threads: map[model.ID]bool{}}
	for _, matches := range lists {
		for i, m := range matches {
			c.messages[m.Message] = m.Thread
			if i < leading {
				c.threads[m.Thread] = true
			}
		}
	}
	return c
}

// findCandidates asks the indexes by words and by meaning, side by side. It sets r's terms, vector and passing.
func (r *run) findCandidates(ctx context.Context) (candidates, error) {
	if err := r.findPassing(ctx); err != nil {
		return candidates{}, err
	}
	limit := max(minCandidates, r.Limit)
	var byWords [][]store.Match
	var byMeaning []store.Match
	lookups, ctx := errgroup.WithContext(ctx)
	lookups.Go(func() error {
		// A semantic search needs the terms too, to choose its passages.
		err := r.weighTerms(ctx)
		if err != nil || r.Mode == Semantic || r.hasFewPassing() {
			return err
		}
		byWords, err = r.matchWords(ctx, limit)
		return err
	})
	lookups.Go(func() error {
		err := r.embedQuestion(ctx)
		if err != nil || r.vector == nil || r.hasFewPassing() {
			return err
		}
		query := store.MatchQuery{Vector: r.vector, Filter: r.required.Filter, Limit: chunksPerMessage * limit}
		byMeaning, err = r.collection.Match(ctx, query)
		return err
	})
	if err := lookups.Wait(); err != nil {
		return candidates{}, err
	}
	if r.hasFewPassing() {
		var all []store.Match
		for e := range maps.Values(r.passing) {
			all = append(all, e.Match)
		}
		return collectCandidates(len(all), all), nil
	}
	chosen := collectCandidates(limit/2, append(byWords, byMeaning)...)
	chosen.moreByWords = len(byWords) > 0 && len(byWords[0]) == limit
	return chosen, nil
}

// findPassing lists the messages that may have the required words, if they are few. A phrase or an identifier usually is rare.
func (r *run) findPassing(ctx context.Context) error {
	if f := r.required.Filter; len(f.Terms)+len(f.PairBits) == 0 {
		return nil
	}
	entries, err := r.collection.Entries(ctx, r.required.Filter, minCandidates+1)
	if err != nil || len(entries) > minCandidates {
		return err
	}
	r.passing = make(map[model.ID]store.Entry, len(entries))
	for _, e := range entries {
		r.passing[e.Message] = e
	}
	return nil
}

// hasFewPassing reports whether so few messages may match that each of them is a candidate.
func (r *run) hasFewPassing() bool { return r.passing != nil }

// matchWords asks the full-text index for candidates. If the question names a period, it also asks
// for a few within it. Otherwise a subject that recurs every month could crowd out the month that
// is meant. The same goes for a question about the latest mail.
func (r *run) matchWords(ctx context.Context, limit int) ([][]store.Match, error) {
	const few = minCandidates / 5
	query := store.MatchQuery{Terms: termsToLookUp(r.terms), Filter: r.required.Filter, Limit: limit}
	var all, inPeriod, latest []store.Match
	lookups, ctx := errgroup.WithContext(ctx)
	lookups.Go(func() (err error) {
		all, err = r.collection.Match(ctx, query)
		return err
	})
	if r.namesPeriod() {
		within := query
		within.Filter.After = r.asked.period.from
		within.Filter.Before = r.asked.period.to
		within.Limit = few
		lookups.Go(func() (err error) {
			inPeriod, err = r.collection.Match(ctx, within)
			return err
		})
	}
	if r.asked.wantsLatest {
		lookups.Go(func() (err error) {
			latest, err = r.matchLatest(ctx, few)
			return err
		})
	}
	if err := lookups.Wait(); err != nil {
		return nil, err
	}
	return [][]store.Match{all, inPeriod, latest}, nil
}

// namesPeriod reports whether the question names a time, and no operator does.
func (r *run) namesPeriod() bool {
	f := r.required.Filter
	return r.asked.period != (period{}) && f.After.IsZero() && f.Before.IsZero()
}
