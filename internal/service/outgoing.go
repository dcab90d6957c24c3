package service

import (
	"context"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/followers/changes"
	"github.com/skein/skein/internal/govern/keys"
	"github.com/skein/skein/internal/query/search"
)

// receiverName can be no agent's name, so a webhook's receiver owns no private memory.
const receiverName = "webhook:"

// receiverSession returns the session of a webhook's receiver. It has the rights of a key with the role read.
func (s *Service) receiverSession(collection string) *Session {
	grants := []keys.Grant{{Collection: collection, Role: keys.Read}}
	return s.newSession(&keys.Key{Terms: keys.Terms{Agent: receiverName, Grants: grants}})
}

// SharedChanges returns what an outgoing webhook may tell of a collection.
func (s *Service) SharedChanges(collection string) (changes.View, error) {
	reader, err := s.receiverSession(collection).changeReader(collection, nil)
	if err != nil {
		return changes.View{}, err
	}
	return reader.Views[0], nil
}

// SharedMatching is [Session.Matching] for the query of an outgoing webhook.
func (s *Service) SharedMatching(ctx context.Context, collection, query string, ids []model.ID) (map[model.ID]bool, error) {
	return s.receiverSession(collection).Matching(ctx, Request{Collection: collection}, search.Query{Text: query}, ids)
}
