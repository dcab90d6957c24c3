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
)

// ErrSignedOut says that a token stands for no live key.
var ErrSignedOut = usererr.New(usererr.Unauthorized, "the sign-in has ended; sign in again")

// A signIn lets a token stand for a key, so that a browser need not keep the key. It is
// stored in the system collection, so that every daemon honours it.
type signIn struct {
	// Hash is the token's, and the key of the record.
	Hash    string    `json:"hash"`
	KeyID   string    `json:"key_id"`
	Expires time.Time `json:"expires"`
}

// SignIn returns a token for [Service.Resume], and deletes the sign-ins that have ended.
func (s *Session) SignIn(ctx context.Context) (string, error) {
	if err := s.May(keys.Read, ""); err != nil {
		return "", err
	}
	token := rand.Text()
	fresh := signIn{Hash: keys.Hash(token), KeyID: s.key.ID, Expires: model.Now().Add(signInLife)}
	err := s.handle().System().Update(ctx, func(ctx context.Context, r store.Reader) (*model.Changeset, error) {
		earlier, err := store.Scan[signIn](ctx, r, model.SignInRecord, "")
		if err != nil {
			return nil, err
		}
		records := []model.Record{model.JSONRecord(model.SignInRecord, fresh.Hash, fresh)}
		for _, old := range endedBy(fresh, earlier) {
			records = append(records, model.Record{Kind: model.SignInRecord, Key: old.Hash})
		}
		return &model.Changeset{Records: records}, nil
	})
	if err != nil {
		return "", err
	}
	return token, nil
}

// endedBy returns the earlier sign-ins that have expired, and those that a fresh one takes over the limit.
func endedBy(fresh signIn, earlier []signIn) []signIn {
	slices.SortFunc(earlier, func(a, b signIn) int { return b.Expires.Compare(a.Expires) })
	var ended []signIn
	ofSameKey := 1
	for _, old := range earlier {
		if old.KeyID == fresh.KeyID {
			ofSameKey++
		}
		overLimit := old.KeyID == fresh.KeyID && ofSameKey > maxSignIns
		if overLimit || time.Now().After(old.Expires) {
			ended = append(ended, old)
		}
	}
	return ended
}

// Resume is [Service.Open] for a sign-in's token. It too reads the key from the store every time.
func (s *Service) Resume(ctx context.Context, token string) (*Session, error) {
	system := s.handle().System()
	in, err := store.Get[signIn](ctx, system, model.SignInRecord, keys.Hash(token))
	if err != nil {
		return nil, err
	}
	if time.Now().After(in.Expires) { // An unknown token has the zero time.
		return nil, ErrSignedOut
	}
	key, err := keys.Get(ctx, system, in.KeyID)
	if err != nil {
		return nil, err
	}
	if key == nil || !key.Live(time.Now()) {
		return nil, ErrSignedOut
	}
	return s.admit(key, "")
}

// SignOut ends a sign-in. An unknown token costs no write.
func (s *Service) SignOut(ctx context.Context, token string) error {
	system := s.handle().System()
	in, err := store.Get[*signIn](ctx, system, model.SignInRecord, keys.Hash(token))
	if err != nil || in == nil {
		return err
	}
	return store.Put(ctx, system, model.Record{Kind: model.SignInRecord, Key: in.Hash})
}
