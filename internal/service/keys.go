package service

import (
	"context"
	"slices"
	"time"

	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/govern/keys"
)

// A NewKey is a key with its secret.
type NewKey struct {
	Secret string `json:"key" doc:"Shown this once."`
	keys.Key
}

// CreateKey makes a key that can do no more than the session's own, for no longer.
func (s *Session) CreateKey(ctx context.Context, terms keys.Terms) (*NewKey, error) {
	if _, err := s.granted(keys.Admin, ""); err != nil {
		return nil, err
	}
	if terms.Rate == 0 || terms.Rate > s.key.Rate {
		terms.Rate = s.key.Rate
	}
	if own := s.key.Expires; !own.IsZero() && (terms.Expires.IsZero() || terms.Expires.After(own)) {
		terms.Expires = own
	}
	if err := terms.Check(time.Now()); err != nil {
		return nil, usererr.New(usererr.Invalid, err.Error())
	}
	if !s.governs(terms) {
		return nil, usererr.Errorf(usererr.Forbidden, "a key can be made only for collections in which this one has the role admin")
	}
	moreTrusted := func(g keys.Grant) bool {
		return terms.TrustIn(g.Collection).Rank() > s.key.TrustIn(g.Collection).Rank()
	}
	if terms.Vault && !s.key.Vault || slices.ContainsFunc(terms.Grants, moreTrusted) {
		return nil, usererr.Errorf(usererr.Forbidden, "a key can have no more trust than this one, and the vault only if this one has it")
	}
	key, secret, err := keys.Create(ctx, s.handle().System(), s.actor, terms)
	if err != nil {
		return nil, err
	}
	return &NewKey{secret, *key}, nil
}

// governs reports whether the session administers every collection of a key. One
// that reaches further is none of its business, since it names other collections.
func (s *Session) governs(t keys.Terms) bool {
	own := s.key.Collections(keys.Admin)
	return !slices.ContainsFunc(t.Grants, func(g keys.Grant) bool { return !slices.Contains(own, g.Collection) })
}

func (s *Session) governed(ctx context.Context) ([]keys.Key, error) {
	if _, err := s.granted(keys.Admin, ""); err != nil {
		return nil, err
	}
	all, err := keys.List(ctx, s.handle().System())
	return slices.DeleteFunc(all, func(k keys.Key) bool { return !s.governs(k.Terms) }), err
}

// A KeyList is a page of keys, oldest first.
type KeyList struct {
	Keys       []keys.Key `json:"keys" nullable:"false"`
	NextCursor string     `json:"next_cursor,omitempty"`
}

// Keys lists the keys that the session governs.
func (s *Session) Keys(ctx context.Context, r Request) (out *KeyList, _ error) {
	all, err := s.governed(ctx)
	out = new(KeyList)
	if err == nil {
		out.Keys, out.NextCursor, err = page(all, r.Cursor, r.limit())
	}
	return out, err
}

// RevokeKey ends a key that the session governs.
func (s *Session) RevokeKey(ctx context.Context, id string) error {
	all, err := s.governed(ctx)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(all, func(k keys.Key) bool { return k.ID == id }) {
		return usererr.Errorf(usererr.NotFound, "no such key; use an id from the list of keys")
	}
	return keys.Revoke(ctx, s.handle().System(), s.actor, id)
}
