package service

import (
	"context"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/people"
	"github.com/skein/skein/internal/query/search"
	"github.com/skein/skein/internal/service/brief"
	"github.com/skein/skein/internal/store"
)

// markThreads gives drafts[i] the flags and notes of the messages from which the title of threads[i] is made.
func (s *Session) markThreads(ctx context.Context, collection string, threads []people.Thread, drafts []brief.FullItem) error {
	views, err := s.views(collection)
	if err != nil {
		return err
	}
	openings, err := search.Openings(ctx, views[0], people.ThreadIDs(threads))
	if err != nil {
		return err
	}
	var shown store.Selection
	for _, t := range threads {
		shown.IDs = append(shown.IDs, t.LatestID, openings[t.ThreadID].ID)
	}
	messages, err := views[0].Messages(ctx, shown)
	if err != nil {
		return err
	}
	byID := model.ByID(messages)
	for i, t := range threads {
		for _, id := range []model.ID{t.LatestID, openings[t.ThreadID].ID} {
			if m := byID[id]; m != nil {
				drafts[i].Mark(m.Flags, m.Notes)
			}
		}
	}
	return nil
}
