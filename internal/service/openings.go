package service

import (
	"context"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/query/search"
	"github.com/skein/skein/internal/store"
)

// Openings returns the first words of those of a collection's threads that have no subject.
func (s *Session) Openings(ctx context.Context, collection string, threads []model.ID) (map[model.ID]string, error) {
	views, err := s.views(collection)
	if err != nil {
		return nil, err
	}
	texts := map[model.ID]string{}
	for _, v := range views {
		if err := s.addOpenings(ctx, v, threads, texts); err != nil {
			return nil, err
		}
	}
	return texts, nil
}

func (s *Session) addOpenings(ctx context.Context, v store.View, threads []model.ID, texts map[model.ID]string) error {
	openings, err := search.Openings(ctx, v, threads)
	if err != nil || len(openings) == 0 {
		return err
	}
	var read []model.ID
	for thread, line := range openings {
		texts[thread] = line.Text
		read = append(read, line.ID)
	}
	return s.recordIn("list threads", v, read...)
}
