package service

import (
	"context"
	"crypto/rand"
	"slices"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/govern/keys"
	"github.com/skein/skein/internal/store"
)

const (
	// signInLife is how long a sign-in lasts, unless its key ends first.
	signInLife = 12 * time.Hour
	// maxSignIns bounds those of one key. One more ends the oldest.
	maxSignIns = 50

	// signInRecord is in the system collection, so that every daemon honours it.
	signInRecord model.RecordKind = "signin"
)

// ErrSignedOut says that a token stands for no live key.
var ErrSignedOut = usererr.New(usererr.Unauthorized, "the sign-in has ended; sign in again")

// A signIn lets a token stand for a key, so that a browser need not keep the key.
type signIn struct {
	// Hash is the token's, and the key of the record.
	Hash    string    `json:"hash"`
	KeyID   string    `json:"key_id"`
	Expires time.Time `json:"expires"`
}

// SignIn returns a token for [Service.Resume], and clears away the sign-ins that have ended.
func (s *Session) SignIn(ctx context.Context) (token string, _ error) {
	token = rand.Text()
	fresh := signIn{keys.Hash(token), s.key.ID, model.Now().Add(signInLife)}
	return token, s.handle().System().Update(ctx, func(ctx context.Context, r store.Reader) (*model.Changeset, error) {
		earlier, err := store.Scan[signIn](ctx, r, signInRecord, "")
		slices.SortFunc(earlier, func(a, b signIn) int { return b.Expires.Compare(a.Expires) })
		records := []model.Record{model.JSONRecord(signInRecord, fresh.Hash, fresh)}
		own := 1
		for _, old := range earlier {
			if old.KeyID == fresh.KeyID {
				own++
			}
			if time.Now().After(old.Expires) || old.KeyID == fresh.KeyID && own > maxSignIns {
				records = append(records, model.Record{Kind: signInRecord, Key: old.Hash})
			}
		}
		return &model.Changeset{Records: records}, err
	})
}

// Resume is [Service.Open] for a sign-in's token. It too asks the store for the key every time.
func (s *Service) Resume(ctx context.Context, token string) (*Session, error) {
	system := s.handle().System()
	in, err := store.Get[signIn](ctx, system, signInRecord, keys.Hash(token))
	if err != nil {
		return nil, err
	} else if time.Now().After(in.Expires) {
		return nil, ErrSignedOut
	}
	key, err := store.Get[*keys.Key](ctx, system, model.KeyRecord, in.KeyID)
	if err != nil {
		return nil, err
	} else if key == nil || !key.Live(time.Now()) {
		return nil, ErrSignedOut
	}
	return s.session(key).admitted()
}

// SignOut ends a sign-in. A token that stands for none costs no write.
func (s *Service) SignOut(ctx context.Context, token string) error {
	system := s.handle().System()
	in, err := store.Get[*signIn](ctx, system, signInRecord, keys.Hash(token))
	if in == nil {
		return err
	}
	return store.Put(ctx, system, model.Record{Kind: signInRecord, Key: in.Hash})
}
