// Package search reads a collection: it answers questions, and looks up and lists messages.
//
// A search has three steps. The store's indexes nominate candidates, by words
// and by meaning. The candidates and the rest of their threads are then ranked
// here, so that both stores give the same order. Last, each hit gets the passage
// that matched.
package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/people"
	"github.com/skein/skein/internal/embed/backlog"
	"github.com/skein/skein/internal/embed/embedder"
	"github.com/skein/skein/internal/store"
)

// candidates is the least number of messages that each index nominates.
const candidates = 100

// A Searcher searches one collection. It is safe for concurrent use.
type Searcher struct {
	// ModelWillTakeOver says that this process is about to embed the collection again if another
	// model made its vectors, as a daemon does. Until then, a hybrid search goes by words.
	ModelWillTakeOver bool

	collection store.View
	embedder   func(context.Context) (embedder.Embedder, error)
	counts     termCounts
	people     *people.Cache
}

// NewSearcher returns a Searcher that calls open whenever it needs the model. A
// collection without vectors never does.
func NewSearcher(c store.View, open func(context.Context) (embedder.Embedder, error)) *Searcher {
	return &Searcher{collection: c, embedder: open, people: people.NewCache()}
}

// A probe is a question in the forms that are compared with messages.
type probe struct {
	terms  []term
	vector []float32
	filter store.Filter
	people *people.Directory
	// modelFault is why a hybrid search has no vector, though the collection has.
	modelFault error
}

// Search answers q. A query with operators and no word of weight lists the newest
// messages that pass them.
func (s *Searcher) Search(ctx context.Context, q Query) (*Answer, error) {
	known, err := s.people.Load(ctx, s.collection)
	if err != nil {
		return nil, err
	}
	text, filter, err := q.parse(known)
	if err != nil {
		return nil, err
	}
	state, err := s.collection.State(ctx)
	if err != nil {
		return nil, err
	}
	if s.superseded(ctx, q, state.Embedding) {
		state.Embedding = model.Embedding{}
		state.Pending = max(state.Pending, state.Messages)
	}
	p := probe{filter: filter, people: known}
	var ranked []*scored
	if !filter.IsZero() && !hasTerms(text) {
		ranked, err = s.newest(ctx, q, filter)
	} else if text != "" {
		ranked, err = s.find(ctx, q, readQuestion(text, time.Now()), state, &p)
	}
	if err != nil {
		return nil, err
	}
	ranked = slices.DeleteFunc(ranked, func(s *scored) bool { return s.Message == q.Except })
	answer := &Answer{Vector: p.vector, Weak: len(p.terms)+len(p.vector) > 0 && isWeak(ranked, state.Messages)}
	answer.WordsOnly = p.modelFault != nil
	answer.ModelFault = p.modelFault
	if q.Mode != Keyword {
		answer.PendingEmbeddings = state.Pending
	}
	answer.Results, err = s.present(ctx, group(ranked, q), p.terms)
	return answer, err
}

// superseded reports whether a hybrid search is to do without the vectors, since a
// daemon's model has yet to make its own.
func (s *Searcher) superseded(ctx context.Context, q Query, have model.Embedding) bool {
	if !s.ModelWillTakeOver || q.Mode == Keyword || q.Mode == Semantic || have.Model == "" {
		return false
	}
	e, err := s.embedder(ctx)
	// If the model does not open, the search itself reports that.
	return err == nil && e.Model() != have.Model
}

// find fills in the probe, and returns the messages that match it, best first.
func (s *Searcher) find(ctx context.Context, q Query, asked question, state store.State, p *probe) ([]*scored, error) {
	var byWords, byMeaning, byTime []store.Match
	match := store.MatchQuery{Filter: p.filter, Limit: max(candidates, q.Limit)}
	both, bothCtx := errgroup.WithContext(ctx)
	both.Go(func() (err error) {
		// A semantic search needs the terms too, to choose its passages.
		if p.terms, err = s.weigh(bothCtx, termsOf(asked, p.people), state.Messages); err != nil || q.Mode == Semantic {
			return err
		}
		match := match
		match.Terms = nominating(p.terms)
		// A subject that comes up every month would crowd out the month that is meant.
		if within := match; asked.period != (period{}) && p.filter.After.IsZero() && p.filter.Before.IsZero() {
			within.Filter.After, within.Filter.Before, within.Limit = asked.period.from, asked.period.to, candidates/5
			both.Go(func() (err error) {
				byTime, err = s.collection.Match(bothCtx, within)
				return err
			})
		}
		byWords, err = s.collection.Match(bothCtx, match)
		return err
	})
	if q.Mode != Keyword && state.Embedding.Model != "" {
		both.Go(func() error {
			vector, err := s.embed(bothCtx, q, asked.text, state.Embedding)
			if canDoWithout(bothCtx, q, err) {
				p.modelFault = err
				return nil
			}
			if err != nil {
				return err
			}
			p.vector = vector
			match := match
			match.Vector = vector
			byMeaning, err = s.collection.Match(bothCtx, match)
			return err
		})
	}
	if err := both.Wait(); err != nil {
		return nil, err
	}

	chosen := nominate(match.Limit/3, byWords, byMeaning, byTime)
	evidence, err := s.gather(ctx, p, chosen)
	if err != nil {
		return nil, err
	}
	if q.Mode == Semantic {
		return varied(rank(evidence, chosen, nil, asked.period), q.By), nil
	}
	return varied(rank(evidence, chosen, p.terms, asked.period), q.By), nil
}

// canDoWithout reports whether a search goes on by words after the model's failure.
// Another model's vectors are a mistake in the settings, which no wait will mend.
func canDoWithout(ctx context.Context, q Query, failure error) bool {
	_, mismatch := errors.AsType[*backlog.MismatchError](failure)
	return failure != nil && q.Mode != Semantic && !mismatch && ctx.Err() == nil
}

func (s *Searcher) embed(ctx context.Context, q Query, question string, have model.Embedding) ([]float32, error) {
	if q.Mode == Semantic {
		ctx = embedder.Required(ctx)
	}
	vector := cmp.Or(q.vector, new([]float32))
	e, err := s.embedder(ctx)
	if err != nil {
		return nil, fmt.Errorf("%w (--mode keyword needs no model)", err)
	}
	if err := backlog.CheckModel(have, e.Model()); err != nil {
		return nil, err
	}
	if *vector == nil {
		if *vector, err = e.EmbedQuestion(ctx, question); err != nil {
			return nil, err
		}
	}
	return *vector, model.Vector{Values: *vector}.Check(have)
}

// newest returns the latest messages that pass the filter, enough for q's results.
func (s *Searcher) newest(ctx context.Context, q Query, filter store.Filter) (found []*scored, _ error) {
	threads := map[model.ID]bool{}
	for page, err := range store.NewHorizon().Latest(ctx, s.collection, store.Page{Filter: filter, Limit: 4 * q.Limit}) {
		if err != nil {
			return nil, err
		}
		for _, m := range page {
			threads[m.Thread] = true
			found = append(found, &scored{Evidence: store.Evidence{Match: store.Match{Message: m.ID, Thread: m.Thread}}})
		}
		if q.By == ByMessage || len(threads) >= q.Limit {
			break
		}
	}
	return found, nil
}
