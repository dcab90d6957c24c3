package service

import (
	"cmp"
	"context"

	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/query/search"
	"github.com/skein/skein/internal/store"
)

// MaxSearchDepth is how far a key can page through a search.
const MaxSearchDepth = 100

// Results are a page of a search.
type Results struct {
	search.Answer
	Memories   []memory.Memory `json:"memories,omitempty" doc:"The closest current ones, on the first page of a search without filters."`
	NextCursor string          `json:"next_cursor,omitempty"`
	Capped     bool            `json:"capped,omitempty" doc:"Paging ends here, though more may match."`
	Caveats
}

// Search searches the key's collections as one. The limit is r's, not q's.
func (s *Session) Search(ctx context.Context, r Request, q search.Query) (*Results, error) {
	views, err := s.views(r.Collection)
	if err != nil {
		return nil, err
	}
	q.Limit, err = s.depth(r)
	if err != nil {
		return nil, err
	}
	if !s.operator {
		q.Limit = min(q.Limit, MaxSearchDepth)
	}
	related := s.newRelatedRecall(ctx, r, q)
	defer related.stop()
	q.OnEmbedded = related.start
	answer, err := s.search(ctx, views, q)
	if err != nil {
		return nil, err
	}

	out := &Results{Answer: *answer}
	out.Results, out.NextCursor, err = pageOf(s, answer.Results, r)
	if err != nil {
		return nil, err
	}
	out.Capped = !s.operator && out.NextCursor == "" && len(answer.Results) == MaxSearchDepth
	out.Caveats, err = s.caveats(ctx, views, len(answer.Results) == 0)
	if err != nil {
		return nil, err
	}
	out.Memories, err = related.wait(answer)
	if err != nil {
		return nil, err
	}

	shown := shownIn(views...)
	for _, result := range out.Results {
		for _, hit := range result.Hits {
			shown.Add(result.Collection, hit.Shown()...)
		}
	}
	shown.addMemories(out.Memories)
	return out, s.logRead("search", shown)
}

func (s *Session) search(ctx context.Context, views []store.View, q search.Query) (*search.Answer, error) {
	q.Mode = cmp.Or(q.Mode, search.Hybrid)
	q.By = cmp.Or(q.By, search.ByThread)
	if err := q.Check(); err != nil {
		return nil, err
	}
	searchers := make([]*search.Searcher, len(views))
	for i, v := range views {
		searchers[i] = s.searcher(v)
	}
	return search.Across(ctx, searchers, q)
}

// A searchScope is the mail that a searcher sees: a collection, or one party's mail in it.
type searchScope struct{ collection, party string }

// searcher returns the searcher of a view. Each scope has its own, because a searcher keeps counts
// of words, and those must not tell a narrowed key about other mail.
func (s *Session) searcher(v store.View) *search.Searcher {
	if s.operator {
		v = withoutQuotedInstructions{v} // An agent with a shell may run `skein search` too.
	}
	return s.service.searchers.get(searchScope{v.Name(), s.key.Only}, func() *search.Searcher {
		searcher := search.NewSearcher(v, s.service.Embedder)
		searcher.ModelWillTakeOver = s.service.ModelWillTakeOver
		return searcher
	})
}
