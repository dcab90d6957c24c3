package service

import (
	"context"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/govern/review"
)

// Blockers returns, for each of the held memories, what has to be released before it can be.
func (s *Session) Blockers(ctx context.Context, collection string, memories []model.ID) (map[model.ID][]review.Item, error) {
	desk, err := s.desk(collection)
	if err != nil {
		return nil, err
	}
	blockers, err := desk.Blockers(ctx, memories)
	if err != nil || len(blockers) == 0 {
		return nil, err
	}
	var read []model.ID
	for _, items := range blockers {
		for _, item := range items {
			read = append(read, item.ID)
		}
	}
	return blockers, s.recordIn("review", desk.Collection, model.Distinct(read)...)
}
