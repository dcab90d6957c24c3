// Package search answers a question with the best matching threads of a collection.
//
// Start reading at [Searcher.Search], which has these steps:
//
//  1. Split the query into a question and a filter (parse.go), and read the question (question.go).
//  2. Ask the store's indexes for candidates, by words and by meaning (Searcher.find).
//  3. Read the evidence of the candidates and of their threads (evidence.go).
//  4. Score the evidence (rank.go, words.go, chat.go), and vary the first results (variety.go).
//  5. Group the hits, and give each the passage that matched (present.go, passage.go).
//
// A store only proposes candidates. All scoring is done here, so both stores give the same order.
//
// Terms:
//   - A term is a word as it is indexed: folded and stemmed.
//   - A facet is a tag on a message, such as "label:inbox". A filter is made of facets and dates.
//   - Evidence is what ranking needs to know of a message, without its text: its date, its
//     profile of terms, and the cosine of its nearest chunk.
//   - A hit is a matching message, and a result is a thread with its best hits.
//   - A message's own text is what its sender wrote, without quotes and signature.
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

// minCandidates is the smallest number of candidates that a search asks each index for.
const minCandidates = 100

// A Searcher searches one collection. It is safe for concurrent use.
type Searcher struct {
	// ModelWillTakeOver means that this process will embed the collection again if another model
	// made its vectors, as a daemon does. Until then, a hybrid search uses words alone.
	ModelWillTakeOver bool

	collection store.View
	embedder   func(context.Context) (embedder.Embedder, error)
	counts     termCounts
	people     *people.Cache
}

// NewSearcher returns a Searcher that calls open whenever it needs the embedding model. It never
// calls it for a collection without vectors.
func NewSearcher(c store.View, open func(context.Context) (embedder.Embedder, error)) *Searcher {
	return &Searcher{collection: c, embedder: open, people: people.NewCache()}
}

// A probe is a query in the forms that are compared with messages.
type probe struct {
	terms  []term
	vector []float32
	filter store.Filter
	people *people.Directory
	// modelFault is the error that left a hybrid search without a vector.
	modelFault error
}

// Search answers q. If q has filters and no terms to search for, it lists the newest messages that pass them.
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
	state.Pending -= state.PendingMemories // A search finds only messages.
	if s.awaitsNewVectors(ctx, q, state.Embedding) {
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

	results, err := s.present(ctx, group(ranked, q), p.terms)
	if err != nil {
		return nil, err
	}
	isRanked := len(p.terms) > 0 || len(p.vector) > 0
	answer := &Answer{
		Results:    results,
		Weak:       isRanked && isWeak(ranked, state.Messages),
		WordsOnly:  p.modelFault != nil,
		ModelFault: p.modelFault,
	}
	if q.Mode != Keyword {
		answer.PendingEmbeddings = state.Pending
	}
	return answer, nil
}

// awaitsNewVectors reports whether a hybrid search must ignore the stored vectors, because
// they are another model's and this process is going to replace them.
func (s *Searcher) awaitsNewVectors(ctx context.Context, q Query, have model.Embedding) bool {
	if !s.ModelWillTakeOver || q.Mode != Hybrid || have.Model == "" {
		return false
	}
	e, err := s.embedder(ctx)
	// If the model does not open, the search itself reports that.
	return err == nil && e.Model() != have.Model
}

// find returns the messages that match the question, best first. It sets p's terms and vector.
func (s *Searcher) find(ctx context.Context, q Query, asked question, state store.State, p *probe) ([]*scored, error) {
	limit := max(minCandidates, q.Limit)
	var byWords, inPeriod, byMeaning []store.Match
	lookups, lookupCtx := errgroup.WithContext(ctx)
	lookups.Go(func() (err error) {
		// A semantic search needs the terms too, to choose its passages.
		p.terms, err = s.weigh(lookupCtx, termsOf(asked, p.people), state.Messages)
		if err != nil || q.Mode == Semantic {
			return err
		}
		byWords, inPeriod, err = s.matchWords(lookupCtx, p, asked.period, limit)
		return err
	})
	if q.Mode != Keyword && state.Embedding.Model != "" {
		lookups.Go(func() error {
			vector, err := s.embed(lookupCtx, q, asked.text, state.Embedding)
			if canUseWordsAlone(lookupCtx, q, err) {
				p.modelFault = err
				return nil
			}
			if err != nil {
				return err
			}
			p.vector = vector
			byMeaning, err = s.collection.Match(lookupCtx, store.MatchQuery{Vector: vector, Filter: p.filter, Limit: limit})
			return err
		})
	}
	if err := lookups.Wait(); err != nil {
		return nil, err
	}

	chosen := collectCandidates(limit/3, byWords, byMeaning, inPeriod)
	evidence, err := s.gatherEvidence(ctx, p, chosen)
	if err != nil {
		return nil, err
	}
	terms := p.terms
	if q.Mode == Semantic {
		terms = nil
	}
	return diversify(rank(evidence, chosen, terms, asked.period), q.By), nil
}

// matchWords asks the full-text index for candidates. If the question names a period, it also
// asks for a few within it. Otherwise a subject that recurs every month could crowd out the month that is meant.
func (s *Searcher) matchWords(ctx context.Context, p *probe, named period, limit int) (all, inPeriod []store.Match, _ error) {
	match := store.MatchQuery{Terms: termsToLookUp(p.terms), Filter: p.filter, Limit: limit}
	lookups, ctx := errgroup.WithContext(ctx)
	lookups.Go(func() (err error) {
		all, err = s.collection.Match(ctx, match)
		return err
	})
	if named != (period{}) && p.filter.After.IsZero() && p.filter.Before.IsZero() {
		within := match
		within.Filter.After = named.from
		within.Filter.Before = named.to
		within.Limit = minCandidates / 5
		lookups.Go(func() (err error) {
			inPeriod, err = s.collection.Match(ctx, within)
			return err
		})
	}
	if err := lookups.Wait(); err != nil {
		return nil, nil, err
	}
	return all, inPeriod, nil
}

// canUseWordsAlone reports whether a search continues by words after the model has failed. It does
// not if the vectors are another model's: that is a mistake in the settings, which the user must hear of.
func canUseWordsAlone(ctx context.Context, q Query, failure error) bool {
	_, mismatch := errors.AsType[*backlog.MismatchError](failure)
	return failure != nil && q.Mode != Semantic && !mismatch && ctx.Err() == nil
}

// embed returns the question's vector, and checks that it can be compared with the collection's vectors.
func (s *Searcher) embed(ctx context.Context, q Query, question string, have model.Embedding) ([]float32, error) {
	if q.Mode == Semantic {
		ctx = embedder.Required(ctx)
	}
	e, err := s.embedder(ctx)
	if err != nil {
		return nil, fmt.Errorf("%w (a keyword search needs no model)", err)
	}
	if err := backlog.CheckModel(have, e.Model()); err != nil {
		return nil, err
	}
	cached := cmp.Or(q.vector, new([]float32))
	if *cached == nil {
		*cached, err = e.EmbedQuestion(ctx, question)
		if err != nil {
			return nil, err
		}
		if q.OnEmbedded != nil {
			q.OnEmbedded(*cached)
		}
	}
	if err := (model.Vector{Values: *cached}).Check(have); err != nil {
		return nil, err
	}
	return *cached, nil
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
