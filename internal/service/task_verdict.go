package service

import (
	"context"

	"github.com/google/uuid"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/followers/findings"
	"github.com/skein/skein/internal/govern/keys"
	"github.com/skein/skein/internal/store"
)

// CloseTask marks a task as done, whatever later messages say.
func (s *Session) CloseTask(ctx context.Context, collection, id string) (*Task, error) {
	return s.decideTask(ctx, collection, id, model.TaskClosed)
}

// ReopenTask marks a task as open, even if a later message seems to answer it.
func (s *Session) ReopenTask(ctx context.Context, collection, id string) (*Task, error) {
	return s.decideTask(ctx, collection, id, model.TaskOpen)
}

func (s *Session) decideTask(ctx context.Context, collection, id, status string) (*Task, error) {
	collections, err := s.collections(keys.Write, collection)
	if err != nil {
		return nil, err
	}
	parsed, _ := uuid.Parse(id) // What is no id finds no task.
	for _, c := range collections {
		reader, err := s.taskReader(ctx, s.viewOf(c))
		if err != nil {
			return nil, err
		}
		stored, err := reader.view.Tasks(ctx, store.TaskQuery{IDs: []model.ID{parsed}})
		if err != nil {
			return nil, err
		}
		found, err := findings.AsStored(ctx, reader.view, stored)
		if err != nil {
			return nil, err
		}
		if len(found) == 0 {
			continue
		}
		decided, err := findings.Decide(ctx, c, s.actor, found[0], status)
		if err != nil {
			return nil, err
		}
		return new(reader.present(decided)), s.logReadIn("list tasks", reader.view, decided.Message)
	}
	return nil, usererr.New(usererr.NotFound, "no such task; use an id from the list of tasks")
}
