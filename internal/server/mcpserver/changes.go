package mcpserver

import (
	"context"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/service"
	"github.com/skein/skein/internal/service/brief"
)

type changesArguments struct {
	Since string `json:"since,omitempty" jsonschema:"Without a cursor: 24h, 7d, a date, or now; by default the very start"`
	Wait  int    `json:"wait,omitempty" jsonschema:"Seconds to wait if nothing is new, up to 25"`
	All   bool   `json:"all,omitempty" jsonschema:"Also edits, removals and memories"`
	Limit int    `json:"limit,omitempty" jsonschema:"Most items"`
	zonedPaging
}

func (s *server) addChangesTool() {
	addReader(s, "changes", "See what is new",
		"Returns new messages in the order of arrival, each with its opening. Give since the first time. "+
			"Keep next_cursor, and give it later to get only what came after. "+flagsMeaning,
		func(ctx context.Context, session *service.Session, in changesArguments) (*brief.Answer, error) {
			q := service.ChangeQuery{Since: in.Since, Wait: time.Duration(min(in.Wait, int(service.MaxWait.Seconds()))) * time.Second}
			if !in.All {
				q.Types = []string{string(model.MessageAdded)}
			}
			return brief.Changes(ctx, session, in.request(in.Limit), q)
		})
}
