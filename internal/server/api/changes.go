package api

import (
	"context"
	"time"

	"github.com/skein/skein/internal/service"
)

type changesInput struct {
	Cursor string   `query:"cursor" doc:"The next_cursor of the answer before. Without it and since, the changes begin at the start."`
	Since  string   `query:"since" doc:"Where to begin if there is no cursor: now, a length such as 24h or 7d, or a date."`
	Types  []string `query:"type" doc:"Only these types of change, separated by commas, as in message.added."`
	Limit  int      `query:"limit" minimum:"1" maximum:"1000" default:"100"`
	Wait   int32    `query:"wait" minimum:"0" doc:"Seconds to wait if there are no changes yet. More than 25 counts as 25."`
	Scope
	ForUsers
	Zoned
}

func (s *server) addChanges() {
	route(s, get("/v1/changes", "list-changes", "List what has happened to messages and memories, in the order of arrival"),
		func(ctx context.Context, session *service.Session, in *changesInput) (*service.ChangeList, error) {
			r := service.Request{Collection: in.Collection, Cursor: in.Cursor, Limit: in.Limit}
			q := service.ChangeQuery{Since: in.Since, Types: in.Types, Wait: time.Duration(in.Wait) * time.Second}
			return session.Changes(ctx, in.withZone(r), q)
		})
}
