// Package search answers a query with the best matching threads of some collections, or with a count.
//
// An answer has two parts. First come the ranked results, the best by words and by meaning. Then come
// all other messages that have all of the query's words, by date, so that paging reaches each of them.
// Start reading at [Across], which has these steps:
//
//  1. Parse the query (package syntax), and work out what may match (package match).
//  2. Read the question (question.go, names.go, typos.go), and ask the store's indexes for candidates (candidates.go).
//  3. Read the evidence of the candidates and of their threads (evidence.go), and those threads' vectors (derived.go).
//  4. Score the evidence (rank.go, words.go, mail.go, chat.go, latest.go), and vary the first results (variety.go).
//  5. Group the hits that the page has room for (ranked.go), and fill it up by date (listed.go).
//  6. Give each hit the passage that matched (present.go, passage.go), and say what is missing (explain.go).
//
// A store only proposes candidates. All scoring is done here, so both stores give the same order.
//
// Terms:
//   - A term is a word as it is indexed: folded and stemmed.
//   - A facet is a tag on a message, such as "label:inbox".
//   - Evidence is what ranking needs to know of a message, without its text: its date, its
//     profile of terms, and the cosine of its nearest chunk.
//   - A hit is a matching message, and a result is a thread with its best hits.
//   - A message's own text is what its sender wrote, without quotes and signature.
package search

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/inbox"
	"github.com/skein/skein/internal/domain/people"
	"github.com/skein/skein/internal/embed/embedder"
	"github.com/skein/skein/internal/embed/vocabulary"
	"github.com/skein/skein/internal/query/match"
	"github.com/skein/skein/internal/query/syntax"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/text/analysis"
)

// A Searcher searches one collection. It is safe for concurrent use.
type Searcher struct {
	// ModelWillTakeOver means that this process will embed the collection again if another model
	// made its vectors, as a daemon does. Until then, a hybrid search uses words alone.
	ModelWillTakeOver bool
	// Owner returns the collection's own addresses. By default it reads them from the view that
	// is searched, so it must be set if that has no records.
	Owner func(context.Context) (inbox.Owner, error)

	// Derived is where the threads' vectors and the vocabulary come from. A search does without them if it is zero.
	Derived Derived

	collection store.View
	embedder   func(context.Context) (embedder.Embedder, error)
	counts     termCounts
	people     *people.Cache
}

// NewSearcher returns a Searcher that calls open whenever it needs the embedding model. It never
// calls it for a collection without vectors.
func NewSearcher(c store.View, open func(context.Context) (embedder.Embedder, error)) *Searcher {
	owner := func(ctx context.Context) (inbox.Owner, error) { return inbox.LoadOwner(ctx, c) }
	return &Searcher{Owner: owner, collection: c, embedder: open, people: people.NewCache()}
}

// Search answers q in s's collection.
func (s *Searcher) Search(ctx context.Context, q Query) (*Answer, error) {
	return Across(ctx, []*Searcher{s}, q)
}

// Matching returns those of some messages that match q fully, in their order. It needs no model.
func (s *Searcher) Matching(ctx context.Context, q Query, ids []model.ID) ([]model.ID, error) {
	matcher, err := s.matcher(ctx, q.withDefaults())
	if err != nil {
		return nil, err
	}
	found, err := matcher.Select(ctx, store.Selection{IDs: ids})
	if err != nil {
		return nil, err
	}
	matches := map[model.ID]bool{}
	for _, m := range found {
		matches[m.ID] = true
	}
	return slices.DeleteFunc(slices.Clone(ids), func(id model.ID) bool { return !matches[id] }), nil
}

// matcher returns that of the messages which match q fully.
func (s *Searcher) matcher(ctx context.Context, q Query) (*match.Matcher, error) {
	parsed, err := q.parse()
	if err != nil {
		return nil, err
	}
	if strings.TrimSpace(q.Text+q.Within) != "" && len(parsed.Parts()) == 0 { // It would match every message.
		return nil, errNoWord
	}
	scope, err := s.scope(ctx, model.Now().In(q.Zone))
	if err != nil {
		return nil, err
	}
	return match.New(s.collection, parsed.Parts(), scope)
}

func (s *Searcher) scope(ctx context.Context, now time.Time) (match.Scope, error) {
	known, err := s.people.Load(ctx, s.collection)
	if err != nil {
		return match.Scope{}, err
	}
	owner := func() (inbox.Owner, error) { return s.Owner(ctx) }
	return match.Scope{People: known, Owner: owner, Now: now}, nil
}

// A run is the search of one collection for one page.
type run struct {
	*Searcher
	*request
	scope match.Scope
	state store.State
	asked question
	// required matches the messages that may be ranked, and full those that have all of the words too.
	required, full *match.Matcher
	// loose matches the messages that have the words which are not required.
	loose *match.Matcher

	// terms are the question's, and vector is its vector if meaning is compared.
	terms  []term
	vector []float32
	// threadVector is the question's vector by the threads' model, or nil.
	threadVector []float32
	derivations  derivations
	vocabulary   vocabulary.Vocabulary
	// pendingThreads counts the ranked threads that should have had a vector to compare.
	pendingThreads int
	// hasGuessed is true if a word was taken for a typo without a dictionary to rule out a real word.
	hasGuessed bool
	// modelFault is the error that left a hybrid search without a vector.
	modelFault error
	// ranked has the messages that were scored, best first. Some may not match what is required.
	ranked []*scored
	// passing has the messages that pass required's filter, if that asks for words and few have them. Otherwise it is nil.
	passing map[model.ID]store.Entry
}

// A request is what the runs for one page share.
type request struct {
	Query
	parsed    syntax.Query
	searchers []*Searcher
	// from is where the page begins.
	from position
	// vectors are made by the first run that needs them.
	vectors questionVectors
}

// isRanked reports whether the page may have ranked results. A query of filters alone has none.
func (r *request) isRanked() bool {
	return r.Sort == Relevance && r.from.after == nil && r.parsed.Question != "" && !r.isListing()
}

// minQuestionWords is the number of words, besides the exact parts, that makes a query a question and not a look-up.
const minQuestionWords = 3

func (r *request) isQuestion() bool { return len(r.parsed.Words) >= minQuestionWords }

// isListing reports whether the query is filters with at most some words such as "what is there",
// which a search by relevance ignores.
func (r *request) isListing() bool {
	asksForText := analysis.HasTerms(r.parsed.Question) || slices.ContainsFunc(r.parsed.Required, syntax.AsksForText)
	return r.Sort == Relevance && len(r.parsed.Required) > 0 && !asksForText
}

func (s *Searcher) begin(ctx context.Context, req *request) (_ *run, err error) {
	r := &run{Searcher: s, request: req}
	r.scope, err = s.scope(ctx, req.from.began.In(req.Zone))
	if err != nil {
		return nil, err
	}
	r.asked = readQuestion(req.parsed.Question, r.scope.Now)
	required := req.parsed.Required
	if !req.from.relaxed {
		required = slices.Concat(required, req.parsed.Identifiers)
	}
	r.required, err = match.New(s.collection, required, r.scope)
	if err != nil {
		return nil, err
	}
	r.full = r.required
	if !req.isListing() {
		r.full, err = match.New(s.collection, req.parsed.Parts(), r.scope)
		if err != nil {
			return nil, err
		}
	}
	r.loose, err = match.New(s.collection, req.parsed.Words, r.scope)
	if err != nil {
		return nil, err
	}
	r.state, err = s.collection.State(ctx)
	if err != nil {
		return nil, err
	}
	r.state.Pending -= r.state.PendingMemories // A search finds only messages.
	return r, nil
}
