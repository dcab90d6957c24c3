package mcpserver

import (
	"context"

	"github.com/skein/skein/internal/query/search"
	"github.com/skein/skein/internal/service"
	"github.com/skein/skein/internal/service/brief"
)

type countArguments struct {
	Query      string `json:"query,omitempty" jsonschema:"As for search. A message must have all the words. By default all messages count"`
	By         string `json:"by,omitempty" jsonschema:"Also count by month, day, from, domain or label"`
	Limit      int    `json:"limit,omitempty" jsonschema:"Most groups, by default 36: the largest, or the latest"`
	Collection string `json:"collection,omitempty" jsonschema:"One of your collections; by default all of them"`
	forUsers
	zoned
}

func (s *server) addCount() {
	addReader(s, "count", "Count messages",
		"Returns exactly how many messages match, and in how many threads. Use it for how many, who most, and when.",
		func(ctx context.Context, session *service.Session, in countArguments) (*service.Count, error) {
			r := service.Request{Collection: in.Collection, Limit: in.Limit, Zone: in.Timezone.location}
			return brief.Count(ctx, session, r, in.Query, search.Breakdown(in.By))
		})
}
