package service

import (
	"context"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/inbox"
	"github.com/skein/skein/internal/domain/people"
	"github.com/skein/skein/internal/query/lookup"
	"github.com/skein/skein/internal/store"
)

// An Exchange is a message that is to be answered, as the collection's owner sees it.
type Exchange struct {
	Collection string
	Message    *model.Message
	Reply      inbox.Reply
	// Correspondent is the handle of whom the answer is for, or "" if there is nobody.
	Correspondent string
	// OwnerUnknown says that the collection has no own addresses, so that Reply may name one.
	OwnerUnknown bool
}

// Exchange returns the message that [Session.Message] would, with whom to answer.
func (s *Session) Exchange(ctx context.Context, r Request, id string) (*Exchange, error) {
	v, m, err := lookUp(ctx, s, r, id, lookup.Find)
	if err != nil {
		return nil, err
	}
	owner, err := s.owner(ctx, v.Name())
	if err != nil {
		return nil, err
	}
	exchange := &Exchange{
		Collection:    v.Name(),
		Message:       m,
		Reply:         owner.ReplyTo(m),
		Correspondent: owner.CorrespondentOf(m),
		OwnerUnknown:  owner.IsZero(),
	}
	return exchange, s.logReadIn("get message", v, m.ID)
}

// SeenBy says for each of some messages whether the correspondent of an exchange has seen it, under any
// linked handle. The exchange needs only its Correspondent. What the key may not read counts as unseen.
func (s *Session) SeenBy(ctx context.Context, collection string, e Exchange, ids []model.ID) (map[model.ID]inbox.Sight, error) {
	views, err := s.views(collection)
	if err != nil || len(ids) == 0 {
		return nil, err
	}
	sights := map[model.ID]inbox.Sight{}
	for _, v := range views {
		owner, err := s.owner(ctx, v.Name())
		if err != nil {
			return nil, err
		}
		handles, err := s.linkedHandles(ctx, v, e.Correspondent)
		if err != nil {
			return nil, err
		}
		messages, err := v.Messages(ctx, store.Selection{IDs: ids})
		if err != nil {
			return nil, err
		}
		them := inbox.Correspondent{Handles: handles}
		if v.Name() == e.Collection { // Two collections may each have a chat of the same name.
			them.Message = e.Message
		}
		for _, m := range messages {
			sights[m.ID] = owner.Saw(them, m)
		}
	}
	return sights, nil
}

// linkedHandles returns all handles of a person. A narrowed key knows no links.
func (s *Session) linkedHandles(ctx context.Context, v store.View, handle string) ([]string, error) {
	if s.key.Only != "" {
		return []string{handle}, nil
	}
	directory, err := people.CacheOf(s.handle(), v.Name()).Load(ctx, v)
	if err != nil {
		return nil, err
	}
	return directory.Handles(handle), nil
}
