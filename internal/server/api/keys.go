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

func (s *server) addKeys() {
	route(s, get("/v1/key", "get-key", "Describe the key of this request"),
		func(_ context.Context, session *service.Session, _ *struct{}) (keys.Key, error) {
			return session.Key(), nil
		})
	route(s, post("/v1/keys", "create-key", "Make a key, with no more reach, rate or life than this one (role admin)", http.StatusCreated),
		func(ctx context.Context, session *service.Session, in *struct{ Body service.KeyRequest }) (*service.NewKey, error) {
			return session.CreateKey(ctx, in.Body)
		})
	route(s, get("/v1/keys", "list-keys", "List the keys of the key's collections (role admin)"),
		func(ctx context.Context, session *service.Session, in *Paging) (*service.KeyList, error) {
			return session.Keys(ctx, request(Scope{}, *in))
		})
	route(s, operation(http.MethodDelete, "/v1/keys/{id}", "revoke-key", "Revoke a key (role admin)"),
		func(ctx context.Context, session *service.Session, in *keyInput) (service.KeyRevoked, error) {
			return session.RevokeKey(ctx, in.ID)
		})
}
