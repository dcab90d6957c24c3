package service

import (
	"cmp"
	"context"
	"fmt"

	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/domain/inbox"
	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/embed/vocabulary"
	"github.com/skein/skein/internal/query/search"
	"github.com/skein/skein/internal/store"
)

// Results are a page of a search.
type Results struct {
	search.Answer
	Memories []memory.Memory `json:"memories,omitempty" doc:"The closest current ones, on the first page of a search without filters."`
	Caveats
}

// Search searches the key's collections as one. The limit, the cursor and the zone are r's, not q's.
func (s *Session) Search(ctx context.Context, r Request, q search.Query) (*Results, error) {
	views, err := s.views(r.Collection)
	if err != nil {
		return nil, err
	}
	if !s.operator {
		r.Limit = r.PageSize()
	}
	related := s.newRelatedRecall(ctx, r, q)
	defer related.stop()
	q.OnEmbedded = related.start
	answer, err := s.search(ctx, views, r, q)
	if err != nil {
		return nil, err
	}

	out := &Results{Answer: *answer}
	out.Caveats, err = s.caveats(ctx, views, len(answer.Results) == 0)
	if err != nil {
		return nil, err
	}
	out.Notice = cmp.Or(out.Notice, answer.Explanation)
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

func (s *Session) search(ctx context.Context, views []store.View, r Request, q search.Query) (*search.Answer, error) {
	q.Limit = r.Limit
	q.Cursor = r.Cursor
	q.Zone = r.Zone
	searchers, err := s.searchers(ctx, views)
	if err != nil {
		return nil, err
	}
	return search.Across(ctx, searchers, q)
}

// A Count is the number of messages that match a query.
type Count struct {
	search.Count
	MoreGroups int `json:"more_groups,omitempty" doc:"How many groups the limit has left out: the smallest, or the earliest."`
	Caveats
}

// Count counts the messages of the key's collections that have all of q's words and pass its
// filters. r's limit bounds the groups, unless it is 0.
func (s *Session) Count(ctx context.Context, r Request, q search.Query, by search.Breakdown) (*Count, error) {
	views, err := s.views(r.Collection)
	if err != nil {
		return nil, err
	}
	if r.Limit < 0 {
		return nil, usererr.Errorf(usererr.Invalid, "the limit is %d; use 1 or more, or leave it out for all groups", r.Limit)
	}
	searchers, err := s.searchers(ctx, views)
	if err != nil {
		return nil, err
	}
	q.Zone = r.Zone
	count, err := search.CountAcross(ctx, searchers, q, by)
	if err != nil {
		return nil, err
	}
	out := &Count{Count: *count}
	if r.Limit > 0 && r.Limit < len(out.Groups) {
		out.MoreGroups = len(out.Groups) - r.Limit
		if by.IsByDate() {
			out.Groups = out.Groups[out.MoreGroups:]
		} else {
			out.Groups = out.Groups[:r.Limit]
		}
	}
	out.Caveats, err = s.caveats(ctx, views, count.Messages == 0)
	if err != nil {
		return nil, err
	}
	out.Notice = cmp.Or(out.Notice, count.Explanation)
	return out, s.logRead("count", shownIn(views...))
}

// A searchScope is the mail that a searcher sees: a collection, or one party's mail in it.
type searchScope struct {
	collection, party string
	// users says whose conversations it sees.
	users string
}

func (s *Session) searchers(ctx context.Context, views []store.View) ([]*search.Searcher, error) {
	searchers := make([]*search.Searcher, len(views))
	for i, v := range views {
		whole, err := s.handle().Collection(v.Name())
		if err != nil {
			return nil, err
		}
		searchers[i], err = s.searcher(ctx, whole)
		if err != nil {
			return nil, err
		}
	}
	return searchers, nil
}

// searchView returns the session's view of a collection in a form that may outlive the request, and its scope.
func (s *Session) searchView(ctx context.Context, whole store.Collection) (store.View, searchScope, error) {
	users := s.users.in(whole.Name())
	scope := searchScope{collection: whole.Name(), party: s.key.Only, users: fmt.Sprintf("shared and %q", users)}
	if s.key.Only != "" {
		return s.viewOf(whole), scope, nil
	}
	// The operator's searches lack quoted instructions too, since an agent with a shell may run `skein search`.
	if s.users.all {
		scope.users = "all"
		return withoutQuotedInstructions{whole}, scope, nil
	}
	hasAny, err := hasUsersMessages(ctx, whole)
	if err != nil {
		return nil, searchScope{}, err
	}
	if !hasAny { // Every user then has the same view, and so shares one searcher.
		scope.users = "nobody has any"
		return withoutQuotedInstructions{&withoutOtherUsers{whole: whole, chosen: whole}}, scope, nil
	}
	return withoutQuotedInstructions{narrowToUsers(whole, users)}, scope, nil
}

// searcher returns the session's searcher of a collection. Each scope has its own, because a searcher
// keeps counts of words, and those must not tell a key about messages outside its view.
func (s *Session) searcher(ctx context.Context, whole store.Collection) (*search.Searcher, error) {
	v, scope, err := s.searchView(ctx, whole)
	if err != nil {
		return nil, err
	}
	return s.service.searchers.get(scope, func() *search.Searcher {
		searcher := search.NewSearcher(v, s.service.Embedder)
		searcher.ModelWillTakeOver = s.service.ModelWillTakeOver
		searcher.Derived = search.Derived{
			Records:     whole,
			Vocabulary:  vocabulary.CacheOf(s.handle(), v.Name()),
			ThreadModel: s.service.ThreadEmbedder,
		}
		searcher.Owner = func(ctx context.Context) (inbox.Owner, error) { return s.service.ownerOf(ctx, whole) }
		return searcher
	}), nil
}
