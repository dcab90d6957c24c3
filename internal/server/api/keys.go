package api

import (
	"context"
	"net/http"

	"github.com/skein/skein/internal/govern/keys"
	"github.com/skein/skein/internal/service"
)

type keyInput struct {
	ID string `path:"id"`
}

// keyTerms are [keys.Terms] whose expiry may be a plain date.
type keyTerms struct {
	keys.Terms
	Expires *date `json:"expires,omitempty"`
}

type newKeyInput struct {
	Zoned
	Body keyTerms
}

func createKey(ctx context.Context, session *service.Session, in *newKeyInput) (*service.NewKey, error) {
	expires, err := in.start("body.expires", in.Body.Expires)
	if err != nil {
		return nil, err
	}
	terms := in.Body.Terms
	terms.Expires = expires
	return session.CreateKey(ctx, service.KeyRequest{Terms: terms})
}

func (s *server) addKeys() {
	route(s, get("/v1/key", "get-key", "Describe the key of this request"),
		func(_ context.Context, session *service.Session, _ *struct{}) (keys.Key, error) {
			return session.Key(), nil
		})
	create := post("/v1/keys", "create-key",
		"Make a key, with no more reach, rate or life than this one (role admin, or provisioning)", http.StatusCreated)
	route(s, create, createKey)
	route(s, get("/v1/keys", "list-keys", "List the keys of the key's collections (role admin, or provisioning)"),
		func(ctx context.Context, session *service.Session, in *listInput) (*service.KeyList, error) {
			return session.Keys(ctx, in.request())
		})
	route(s, operation(http.MethodDelete, "/v1/keys/{id}", "revoke-key", "Revoke a key (role admin, or provisioning)"),
		func(ctx context.Context, session *service.Session, in *keyInput) (service.KeyRevoked, error) {
			return session.RevokeKey(ctx, in.ID)
		})
}
