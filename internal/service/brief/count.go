package brief

import (
	"cmp"
	"context"

	"github.com/skein/skein/internal/query/search"
	"github.com/skein/skein/internal/service"
)

// A count for a language model has defaultGroups groups, and on request up to maxGroups.
const (
	defaultGroups = 36
	maxGroups     = 400
)

// Count is [service.Session.Count] with few groups, in which what a sender chose is set apart.
func Count(
	ctx context.Context, s *service.Session, r service.Request, query string, by search.Breakdown,
) (*service.Count, error) {
	r.Limit = min(cmp.Or(r.Limit, defaultGroups), maxGroups)
	count, err := s.Count(ctx, r, search.Query{Text: query}, by)
	if err != nil || by.IsByDate() {
		return count, err
	}
	for i, g := range count.Groups {
		if g.Key != "" {
			count.Groups[i].Key = opening + sanitize(shorten(g.Key, maxHeadingBytes)) + closing
		}
	}
	return count, nil
}
