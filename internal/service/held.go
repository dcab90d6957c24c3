package service

import (
	"context"
	"fmt"
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/query/lookup"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/text/index"
)

// A HeldError is the mistake of asking for a message that is held. Its text has neither the
// message's words nor the reasons for the hold, which would tell of the policy.
type HeldError struct{ ID model.ID }

func (e *HeldError) Error() string { return e.Unwrap().Error() }

func (e *HeldError) Unwrap() error {
	return usererr.New(usererr.NotFound, "that message has arrived but is held, so its text is not shown; an admin can read and release it with `skein review` or in the console")
}

// refuseHeld returns a [HeldError] if an id names a held message that the key would otherwise see in v.
func (s *Session) refuseHeld(ctx context.Context, v store.View, id string) error {
	whole, err := s.handle().Collection(v.Name())
	if err != nil {
		return err
	}
	held, err := lookup.Held(ctx, whole, id)
	if err != nil {
		return err
	}
	if ids := s.inScope(v.Name(), held); len(ids) > 0 {
		return &HeldError{ID: ids[0]}
	}
	return nil
}

// inScope returns the ids of those held messages that the key would see if they were released.
func (s *Session) inScope(collection string, held []*model.Message) []model.ID {
	var ids []model.ID
	for _, m := range held {
		isPartys := s.key.Only == "" || slices.Contains(index.Facets(m), index.Party(s.key.Only))
		if isPartys && s.users.admits(collection, m.User) {
			ids = append(ids, m.ID)
		}
	}
	return ids
}

// heldParents returns the held messages that t answers, if the key would otherwise see them in v.
func (s *Session) heldParents(ctx context.Context, v store.View, t *lookup.Thread) ([]model.ID, error) {
	whole, err := s.handle().Collection(v.Name())
	if err != nil {
		return nil, err
	}
	held, err := lookup.HeldParents(ctx, whole, t)
	if err != nil {
		return nil, err
	}
	return s.inScope(v.Name(), held), nil
}

func heldNotice(heldParents []model.ID) string {
	if len(heldParents) == 0 {
		return ""
	}
	return "a message that this thread answers is held, and so left out; an admin can read and release it"
}

// sourceMessage returns the message that a new memory names as its source, or nil if there is none.
func (s *Session) sourceMessage(ctx context.Context, v store.View, id string) (*model.Message, error) {
	s = s.widest()
	m, err := lookup.Stored(ctx, v, id)
	if err != nil {
		return nil, err
	}
	if m != nil && s.users.admits(v.Name(), m.User) {
		return m, nil
	}
	if err := s.refuseHeld(ctx, v, id); err != nil {
		return nil, fmt.Errorf("the source %q: %w", id, err) // A memory may have many sources.
	}
	return nil, nil
}
