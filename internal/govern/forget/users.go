package forget

import (
	"context"
	"errors"
	"slices"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/domain/people"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/text/index"
)

// user forgets the memories and conversations of exactly one user. Mail from the same address stays.
func (f *planner) user(ctx context.Context, name string) error {
	if err := memory.CheckUser(name); err != nil {
		return err
	}
	users := []string{memory.FoldUser(name)}
	f.takes = func(m *model.Message) bool { return m.User == users[0] }
	return f.takeOwn(ctx, users)
}

// takeOwn forgets the memories and conversations of some users. Nothing quotes a turn, so its tombstone
// needs no words. Looking for an assistant's words would only list what it has also said to others.
func (f *planner) takeOwn(ctx context.Context, users []string) error {
	f.users = users
	return f.eachMessage(ctx, store.Page{Filter: ownedBy(users)}, func(m *model.Message) {
		if slices.Contains(users, m.User) && !f.Removing[m.ID] {
			f.remove(m)
			f.tombstones.KeepOut(m)
		}
	})
}

func ownedBy(users []string) store.Filter {
	return store.Filter{Any: [][]string{index.UserFacets(users)}}
}

// identify finds the person with a name. A user's id wins over a display name with the same
// words: the user "alice" is not taken for Alice Park, who has written a mail.
func (f *planner) identify(ctx context.Context, name string) (*people.Identity, error) {
	user := memory.FoldUser(name)
	isUser, err := f.ownsAnything(ctx, user)
	if err != nil {
		return nil, err
	}
	who, err := people.Identify(ctx, f.collection, name)
	isUnknown := errors.Is(err, people.ErrNotFound) || usererr.Is(err, usererr.Conflict)
	isAnother := err == nil && !slices.Contains(who.Handles, user)
	if !isUser || !isUnknown && !isAnother {
		return who, err
	}
	directory, err := people.CacheOf(f.handle, f.Collection).Load(ctx, f.collection)
	if err != nil {
		return nil, err
	}
	return &people.Identity{Handles: directory.Handles(user)}, nil
}

// ownsAnything reports whether a user has a memory or a turn, held or not.
func (f *planner) ownsAnything(ctx context.Context, user string) (bool, error) {
	found, err := memory.HasAny(ctx, f.collection, []string{user})
	if err != nil || found {
		return found, err
	}
	err = f.eachMessage(ctx, store.Page{Filter: ownedBy([]string{user})}, func(m *model.Message) {
		found = found || m.User == user
	})
	return found, err
}
