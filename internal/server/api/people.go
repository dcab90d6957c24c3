package api

import (
	"context"
	"net/http"

	"github.com/skein/skein/internal/service"
)

type peopleInput struct {
	Query string `query:"q" maxLength:"1000" doc:"An address, a chat id, an id, or words of a name."`
	Scope
	ForUsers
	Paging
}

type personInput struct {
	ID string `path:"id" doc:"The id or the address of any of the person's handles."`
	Scope
	ForUsers
}

type relinkRequest struct {
	Handles []string `json:"handles" nullable:"false" minItems:"1" maxItems:"100" doc:"Ids or addresses."`
}

func (s *server) addPeople() {
	route(s, get("/v1/people", "list-people", "List people, those with the most messages first"),
		func(ctx context.Context, session *service.Session, in *peopleInput) (*service.PersonList, error) {
			return session.People(ctx, request(in.Scope, in.Paging), in.Query)
		})
	route(s, get("/v1/people/{id}", "get-person", "Get a person's handles, recent threads and frequent contacts"),
		func(ctx context.Context, session *service.Session, in *personInput) (*service.PersonOverview, error) {
			return session.Person(ctx, service.Request{Collection: in.Collection}, in.ID)
		})
	route(s, post("/v1/merges", "merge-people", "Make several handles one person (role admin)", http.StatusOK),
		func(ctx context.Context, session *service.Session, in *scoped[relinkRequest]) (*service.PersonOverview, error) {
			return session.Merge(ctx, in.Collection, in.Body.Handles)
		})
	route(s, post("/v1/splits", "split-people", "Take a handle from its person, or undo the merge of several (role admin)", http.StatusOK),
		func(ctx context.Context, session *service.Session, in *scoped[relinkRequest]) (*service.PersonOverview, error) {
			return session.Split(ctx, in.Collection, in.Body.Handles)
		})
}
