package console

import (
	"context"

	"github.com/skein/skein/internal/access"
)

type peoplePage struct {
	*access.PersonList
	Pager pager
}

func listPeople(ctx context.Context, v *visit) (any, error) {
	list, err := v.People(ctx, v.request(rowsPerPage), v.field("q"))
	if err != nil {
		return nil, err
	}
	return peoplePage{list, v.pager(list.NextCursor)}, nil
}

func showPerson(ctx context.Context, v *visit) (any, error) {
	return only(v.Person(ctx, access.Request{Collection: v.collection}, v.field("id")))
}
