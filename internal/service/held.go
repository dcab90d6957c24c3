package service

import (
	"context"
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/query/lookup"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/text/index"
)

// errHeld gives neither the message's words nor the reasons, which would tell of the policy.
var errHeld = usererr.New(usererr.NotFound, "that message has arrived but is held, so its text is not shown; an admin can read and release it with `skein review` or in the console")

// refuseHeld returns errHeld if an id names a held message that the key would otherwise see in v.
func (s *Session) refuseHeld(ctx context.Context, v store.View, id string) error {
	whole, err := s.handle().Collection(v.Name())
	if err != nil {
		return err
	}
	held, err := lookup.Held(ctx, whole, id)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(held, s.inScope) {
		return errHeld
	}
	return nil
}

// inScope reports whether the key would see a held message of its collection, were that released.
func (s *Session) inScope(m *model.Message) bool {
	return s.key.Only == "" || slices.Contains(index.Facets(m), index.Party(s.key.Only))
}

// heldNotice says so if t answers a held message that the key would otherwise see in v.
func (s *Session) heldNotice(ctx context.Context, v store.View, t *lookup.Thread) (string, error) {
	whole, err := s.handle().Collection(v.Name())
	if err != nil {
		return "", err
	}
	held, err := lookup.HeldParents(ctx, whole, t)
	if err != nil || !slices.ContainsFunc(held, s.inScope) {
		return "", err
	}
	return "a message that this thread answers is held, and so left out; an admin can read and release it", nil
}

// sourceMessage returns the message that a memory is to rest on, or nil if there is none.
func (s *Session) sourceMessage(ctx context.Context, v store.View, id string) (*model.Message, error) {
	m, err := lookup.Stored(ctx, v, id)
	if m != nil || err != nil {
		return m, err
	}
	return nil, s.refuseHeld(ctx, v, id)
}
