package console

import (
	"context"
	"errors"

	"github.com/skein/skein/internal/service"
)

type entitiesPage struct {
	*service.EntityList
	Pager pager
}

func listEntities(ctx context.Context, v *visit) (any, error) {
	list, err := v.Entities(ctx, v.request(rowsPerPage), v.field("kind"), v.field("q"))
	if err != nil {
		return nil, err
	}
	return entitiesPage{list, v.pager(list.NextCursor)}, nil
}

// briefLimit is how many facts, and how many tasks each way, a brief's page has.
const briefLimit = 5

type briefPage struct {
	*service.Brief
	Titles  threadTitles
	Picture neighbourhood
	// Choices are set in place of all else if the name fits several.
	Choices []service.Choice
}

func showBrief(ctx context.Context, v *visit) (any, error) {
	b, err := v.Brief(ctx, service.Request{Collection: v.collection, Limit: briefLimit}, v.field("id"))
	if ambiguous, is := errors.AsType[*service.AmbiguousError](err); is {
		return briefPage{Choices: ambiguous.Choices}, nil
	}
	if err != nil {
		return nil, err
	}
	openings, err := v.Openings(ctx, v.collection, b.ThreadIDs())
	if err != nil {
		return nil, err
	}
	return briefPage{Brief: b, Titles: threadTitles(openings), Picture: drawNeighbourhood(b)}, nil
}
