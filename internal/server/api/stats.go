package api

import (
	"context"

	"github.com/skein/skein/internal/service"
)

func (s *server) addStats() {
	route(s, get("/v1/stats", "get-stats", "Count what a collection holds (role write)"),
		func(ctx context.Context, session *service.Session, in *Scope) (service.Stats, error) {
			return session.Stats(ctx, in.Collection)
		})
	route(s, get("/v1/rejects", "list-rejects", "List the items that could not be read, the latest first (role write)"),
		func(ctx context.Context, session *service.Session, in *listInput) (*service.RejectList, error) {
			return session.Rejects(ctx, in.request())
		})
}
