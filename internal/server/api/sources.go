package api

import (
	"context"
	"net/http"

	"github.com/skein/skein/internal/service"
)

type syncInput struct {
	Name string `path:"name"`
}

type syncStarted struct {
	Source string `json:"source"`
}

func (s *server) addSources() {
	route(s, get("/v1/sources", "list-sources", "List the inboxes and folders that feed the key's collections, and their outgoing webhooks (role write)"),
		func(ctx context.Context, session *service.Session, in *listInput) (*service.SourceList, error) {
			return session.Sources(ctx, in.request())
		})
	route(s, post("/v1/sources/{name}/sync", "start-sync", "Start a sync (role write)", http.StatusAccepted),
		func(ctx context.Context, session *service.Session, in *syncInput) (syncStarted, error) {
			return syncStarted{in.Name}, session.Sync(ctx, in.Name)
		})
	route(s, get("/v1/runs", "list-runs", "List the runs that fed one of the key's collections and no other (role write)"),
		func(ctx context.Context, session *service.Session, in *listInput) (*service.RunList, error) {
			return session.Runs(ctx, in.request())
		})
}
