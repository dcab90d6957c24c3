package service

import (
	"context"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/query/search"
)

// Matching returns the set of those of some messages that the key may read, and that match q fully.
func (s *Session) Matching(ctx context.Context, r Request, q search.Query, ids []model.ID) (map[model.ID]bool, error) {
	views, err := s.views(r.Collection)
	if err != nil || len(ids) == 0 {
		return nil, err
	}
	searchers, err := s.searchers(ctx, views)
	if err != nil {
		return nil, err
	}
	q.Zone = r.Zone
	matching := map[model.ID]bool{}
	for _, searcher := range searchers {
		found, err := searcher.Matching(ctx, q, ids)
		if err != nil {
			return nil, err
		}
		for _, id := range found {
			matching[id] = true
		}
	}
	return matching, nil
}
