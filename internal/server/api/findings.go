package api

import (
	"context"
	"net/http"

	"github.com/skein/skein/internal/service"
)

type tasksInput struct {
	Status string `query:"status" enum:"open,answered,closed,all" default:"open"`
	Kind   string `query:"kind" enum:"request,promise"`
	Owed   string `query:"owed" enum:"by_me,to_me,anyone" doc:"By default, by or to an own address. If the collection has none, anyone's."`
	With   string `query:"with" maxLength:"1000" doc:"A person, an organisation or a reference, as for a brief."`
	DueBy  string `query:"due_by" doc:"Keeps those that are due by this date or time."`
	Scope
	ForUsers
	Paging
}

type taskInput struct {
	ID string `path:"id"`
	Scope
}

type entitiesInput struct {
	Query string `query:"q" maxLength:"500" doc:"A part of the name. Without it, what only one message mentions is left out."`
	Kind  string `query:"kind" enum:"organization,reference,document,link"`
	Scope
	ForUsers
	Paging
}

type briefInput struct {
	About string `query:"about" required:"true" minLength:"1" maxLength:"1000" doc:"An address, a person's name, a domain, a reference, a file's name, a link or an id."`
	Limit int    `query:"limit" minimum:"1" maximum:"100" default:"10" doc:"The most facts, and the most tasks each way."`
	Scope
	ForUsers
}

type expertsInput struct {
	Query string `query:"q" required:"true" minLength:"1" maxLength:"10000" doc:"The subject, as for a search."`
	Zoned
	Scope
	ForUsers
	Paging
}

func (s *server) addFindings() {
	route(s, get("/v1/tasks", "list-tasks", "List requests and promises, the latest first"),
		func(ctx context.Context, session *service.Session, in *tasksInput) (*service.TaskList, error) {
			dueBy, err := service.ParseDueBy(in.DueBy)
			if err != nil {
				return nil, err
			}
			filter := service.TaskFilter{Status: in.Status, Kind: in.Kind, Owed: in.Owed, With: in.With, DueBy: dueBy}
			return session.Tasks(ctx, request(in.Scope, in.Paging), filter)
		})
	route(s, post("/v1/tasks/{id}/close", "close-task", "Mark a task as done (role write)", http.StatusOK),
		func(ctx context.Context, session *service.Session, in *taskInput) (*service.Task, error) {
			return session.CloseTask(ctx, in.Collection, in.ID)
		})
	route(s, post("/v1/tasks/{id}/reopen", "reopen-task", "Mark a task as open, whatever later messages say (role write)", http.StatusOK),
		func(ctx context.Context, session *service.Session, in *taskInput) (*service.Task, error) {
			return session.ReopenTask(ctx, in.Collection, in.ID)
		})
	route(s, get("/v1/entities", "list-entities", "List organisations, references, documents and links"),
		func(ctx context.Context, session *service.Session, in *entitiesInput) (*service.EntityList, error) {
			return session.Entities(ctx, request(in.Scope, in.Paging), in.Kind, in.Query)
		})
	route(s, get("/v1/brief", "get-brief", "Get the facts, open tasks, threads and people of a person or an entity"),
		func(ctx context.Context, session *service.Session, in *briefInput) (*service.Brief, error) {
			return session.Brief(ctx, service.Request{Collection: in.Collection, Limit: in.Limit}, in.About)
		})
	route(s, get("/v1/experts", "list-experts", "List those who answer questions on a subject"),
		func(ctx context.Context, session *service.Session, in *expertsInput) (*service.ExpertList, error) {
			return session.Experts(ctx, in.withZone(request(in.Scope, in.Paging)), in.Query)
		})
}
