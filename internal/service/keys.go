package service

import (
	"context"
	"slices"
	"time"

	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/govern/keys"
)

// A KeyRequest says what a new key may do.
type KeyRequest struct{ keys.Terms }

// Grant adds a role in a collection: read, write or admin.
func (r *KeyRequest) Grant(collection, role string) {
	r.Grants = append(r.Grants, keys.Grant{Collection: collection, Role: keys.Role(role)})
}

// DefaultKeyRate is the requests a minute of a key that the operator makes without a rate.
const DefaultKeyRate = keys.DefaultRate

// A NewKey is a key with its secret.
type NewKey struct {
	Secret string `json:"key" doc:"Shown this once."`
	keys.Key
}

// CreateKey makes a key. An admin's key can only make one that does no more than itself, for no longer.
func (s *Session) CreateKey(ctx context.Context, r KeyRequest) (*NewKey, error) {
	if err := s.May(keys.Admin, ""); err != nil {
		return nil, err
	}
	terms := r.Terms
	if !s.operator {
		terms = s.capRateAndExpiry(terms)
	}
	if err := terms.Check(time.Now()); err != nil {
		return nil, err
	}
	if err := s.mayGrant(terms); err != nil {
		return nil, err
	}
	key, secret, err := keys.Create(ctx, s.handle().System(), s.actor, terms)
	if err != nil {
		return nil, err
	}
	return &NewKey{Secret: secret, Key: *key}, nil
}

func (s *Session) capRateAndExpiry(terms keys.Terms) keys.Terms {
	if terms.Rate == 0 || terms.Rate > s.key.Rate {
		terms.Rate = s.key.Rate
	}
	ownEnd := s.key.Expires
	if !ownEnd.IsZero() && (terms.Expires.IsZero() || terms.Expires.After(ownEnd)) {
		terms.Expires = ownEnd
	}
	return terms
}

// mayGrant refuses terms that give a right which the session lacks.
func (s *Session) mayGrant(terms keys.Terms) error {
	if !s.governs(terms) {
		return usererr.New(usererr.Forbidden, "a key can be made only for collections in which this one has the role admin")
	}
	moreTrusted := slices.ContainsFunc(terms.Grants, func(g keys.Grant) bool {
		return terms.TrustIn(g.Collection).Rank() > s.key.TrustIn(g.Collection).Rank()
	})
	if moreTrusted || terms.Vault && !s.key.Vault {
		return usererr.New(usererr.Forbidden, "a key can have no more trust than this one, and the vault only if this one has it")
	}
	return nil
}

// governs reports whether the session administers every collection of a key. A key that
// reaches further stays hidden from it, since that key names other collections.
func (s *Session) governs(t keys.Terms) bool {
	own := s.key.Collections(keys.Admin)
	return s.operator || !slices.ContainsFunc(t.Grants, func(g keys.Grant) bool { return !slices.Contains(own, g.Collection) })
}

// A KeyList is a page of keys, oldest first.
type KeyList struct {
	Keys       []keys.Key `json:"keys" nullable:"false"`
	NextCursor string     `json:"next_cursor,omitempty"`
}

// Keys lists the keys that the session governs.
func (s *Session) Keys(ctx context.Context, r Request) (*KeyList, error) {
	if err := s.May(keys.Admin, ""); err != nil {
		return nil, err
	}
	all, err := keys.List(ctx, s.handle().System())
	if err != nil {
		return nil, err
	}
	governed := slices.DeleteFunc(all, func(k keys.Key) bool { return !s.governs(k.Terms) })
	page, next, err := pageOf(s, governed, r)
	if err != nil {
		return nil, err
	}
	return &KeyList{Keys: page, NextCursor: next}, nil
}

// KeyRevoked names a key that has been revoked.
type KeyRevoked struct {
	Revoked string `json:"revoked"`
}

// RevokeKey ends a key that the session governs.
func (s *Session) RevokeKey(ctx context.Context, id string) (KeyRevoked, error) {
	if err := s.May(keys.Admin, ""); err != nil {
		return KeyRevoked{}, err
	}
	system := s.handle().System()
	if !s.operator {
		key, err := keys.Get(ctx, system, id)
		if err != nil {
			return KeyRevoked{}, err
		}
		if key == nil || !s.governs(key.Terms) {
			return KeyRevoked{}, usererr.New(usererr.NotFound, "no such key; use an id from the list of keys")
		}
	}
	if err := keys.Revoke(ctx, system, s.actor, id); err != nil {
		return KeyRevoked{}, err
	}
	return KeyRevoked{Revoked: id}, nil
}
