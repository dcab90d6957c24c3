package api

import (
	"context"
	"net/http"

	"github.com/skein/skein/internal/service"
)

type newCollection struct {
	Collection string `json:"collection" doc:"Its whole name, which begins with the key's prefix."`
}

func (s *server) addCollections() {
	route(s, get("/v1/collections", "list-collections", "List the key's collections, or those created under its prefix"),
		func(ctx context.Context, session *service.Session, in *listInput) (*service.CollectionList, error) {
			return session.ListCollections(ctx, in.request())
		})
	route(s, post("/v1/collections", "create-collection", "Create a collection (a provisioning key)", http.StatusCreated),
		func(ctx context.Context, session *service.Session, in *struct{ Body newCollection }) (service.CollectionSummary, error) {
			return session.CreateCollection(ctx, in.Body.Collection)
		})
}
