package service

import (
	"context"

	"github.com/skein/skein/internal/domain/inbox"
	"github.com/skein/skein/internal/domain/people"
	"github.com/skein/skein/internal/govern/keys"
	"github.com/skein/skein/internal/store"
)

// owner returns the own addresses of a collection that the key may read. It reads them from the whole
// collection, since a narrowed view has no records. So use them to judge messages, and do not show them.
func (s *Session) owner(ctx context.Context, collection string) (inbox.Owner, error) {
	c, err := s.oneCollection(keys.Read, collection)
	if err != nil {
		return inbox.Owner{}, err
	}
	return s.service.ownerOf(ctx, c)
}

func (s *Service) ownerOf(ctx context.Context, whole store.Collection) (inbox.Owner, error) {
	return inbox.LoadOwnerWith(ctx, whole, people.CacheOf(s.handle(), whole.Name()))
}
