package console

import (
	"context"
	"net/url"

	"github.com/skein/skein/internal/domain/people"
	"github.com/skein/skein/internal/service"
)

type peoplePage struct {
	*service.PersonList
	Pager pager
}

func listPeople(ctx context.Context, v *visit) (any, error) {
	list, err := v.People(ctx, v.request(rowsPerPage), v.field("q"))
	if err != nil {
		return nil, err
	}
	return peoplePage{list, v.pager(list.NextCursor)}, nil
}

type personPage struct {
	*service.PersonOverview
	Titles threadTitles
}

// showPerson takes a person's id, or that of a message which they sent.
func showPerson(ctx context.Context, v *visit) (any, error) {
	request := service.Request{Collection: v.collection}
	if message := v.field("sender_of"); message != "" {
		id, err := v.SenderOf(ctx, request, message)
		if err != nil {
			return nil, err
		}
		return v.to("person", url.Values{"id": {id.String()}}), nil
	}
	overview, err := v.Person(ctx, request, v.field("id"))
	if err != nil {
		return nil, err
	}
	openings, err := v.Openings(ctx, v.collection, overview.ThreadIDs())
	if err != nil {
		return nil, err
	}
	return personPage{PersonOverview: overview, Titles: threadTitles(openings)}, nil
}

type threadsPage struct {
	*service.PersonThreads
	Titles threadTitles
	Pager  pager
}

func listThreadsOf(ctx context.Context, v *visit) (any, error) {
	list, err := v.ThreadsOf(ctx, v.request(rowsPerPage), v.field("id"))
	if err != nil {
		return nil, err
	}
	openings, err := v.Openings(ctx, v.collection, people.ThreadIDs(list.Threads))
	if err != nil {
		return nil, err
	}
	return threadsPage{PersonThreads: list, Titles: threadTitles(openings), Pager: v.pager(list.NextCursor)}, nil
}
