package api

import (
	"context"
	"net/http"

	"github.com/skein/skein/internal/query/search"
	"github.com/skein/skein/internal/service"
	"github.com/skein/skein/internal/service/brief"
)

type searchInput struct {
	Query string `query:"q" required:"true" minLength:"1" maxLength:"10000" doc:"A question, and any exact parts such as a phrase in quotation marks, -word, from:ada or newer_than:7d."`
	Mode  string `query:"mode" enum:"hybrid,keyword,semantic" default:"hybrid"`
	By    string `query:"by" enum:"thread,message" default:"thread"`
	Sort  string `query:"sort" enum:"relevance,newest,oldest" default:"relevance" doc:"By date, a message must have all of the words."`
	Scope
	ForUsers
	Zoned
	Paging
}

type countInput struct {
	Query string `query:"q" maxLength:"10000" doc:"As for a search. A message must have all of the words. By default, all messages count."`
	By    string `query:"by" enum:"month,day,from,domain,label"`
	Limit int    `query:"limit" minimum:"1" doc:"The most groups. By default, all."`
	Zoned
	Scope
	ForUsers
}

type threadsInput struct {
	Query string `query:"q" maxLength:"10000" doc:"Keeps the threads in which a message has all of these words and passes these filters."`
	Zoned
	Scope
	ForUsers
	Paging
}

type messageInput struct {
	ID string `path:"id" doc:"An id, or a message_id."`
	Scope
	ForUsers
}

type threadInput struct {
	ID   string `path:"id" doc:"A thread's id, or the id or message_id of one of its messages."`
	Sort string `query:"sort" enum:"tree,newest" default:"tree" doc:"With newest, a long thread is read from its end."`
	Scope
	ForUsers
	Paging
}

type contextRequest struct {
	Question  string `json:"question,omitempty" maxLength:"10000"`
	MessageID string `json:"message_id,omitempty" doc:"The message to answer: its Message-ID, its provider's id or its id."`
	Text      string `json:"text,omitempty" doc:"Or that message's text."`
	From      string `json:"from,omitempty" doc:"The address that text came from."`
	Filter    string `json:"filter,omitempty" maxLength:"10000" doc:"A query that all mail in the answer must match."`
	About     string `json:"about,omitempty" maxLength:"1000" doc:"In place of all the above: a person, an organisation or a reference, for its brief."`
	User      string `json:"user,omitempty" doc:"Whose own memories and conversations to add. By default, the sender's."`
	AllUsers  bool   `json:"all_users,omitempty" doc:"Adds those of every user."`
	MaxTokens int    `json:"max_tokens,omitempty" minimum:"500" maximum:"20000" default:"2000"`
	Cursor    string `json:"cursor,omitempty"`
}

func (s *server) addReads() {
	route(s, get("/v1/search", "search", "Find threads by words and by meaning"),
		func(ctx context.Context, session *service.Session, in *searchInput) (*service.Results, error) {
			q := search.Query{Text: in.Query, Mode: search.Mode(in.Mode), By: search.Grouping(in.By), Sort: search.Order(in.Sort)}
			return session.Search(ctx, in.withZone(request(in.Scope, in.Paging)), q)
		})
	route(s, get("/v1/count", "count", "Count messages and their threads"),
		func(ctx context.Context, session *service.Session, in *countInput) (*service.Count, error) {
			r := in.withZone(service.Request{Collection: in.Collection, Limit: in.Limit})
			return session.Count(ctx, r, search.Query{Text: in.Query}, search.Breakdown(in.By))
		})
	route(s, post("/v1/context", "context", "Gather what to know before answering, within a budget of tokens", http.StatusOK),
		func(ctx context.Context, session *service.Session, in *zoned[contextRequest]) (*brief.Answer, error) {
			body := in.Body
			session, err := session.For(service.Users{User: body.User, All: body.AllUsers})
			if err != nil {
				return nil, err
			}
			page := service.Request{Collection: in.Collection, Cursor: body.Cursor, Zone: in.zone}
			r := brief.Request{Request: page, Budget: body.MaxTokens}
			topic := brief.Topic{
				Question: body.Question, MessageID: body.MessageID, Text: body.Text, From: body.From, Filter: body.Filter,
				About: body.About,
			}
			return brief.Context(ctx, session, r, topic)
		})
	route(s, get("/v1/messages/{id}", "get-message", "Get a message"),
		func(ctx context.Context, session *service.Session, in *messageInput) (*service.Message, error) {
			return session.Message(ctx, service.Request{Collection: in.Collection}, in.ID)
		})
	route(s, get("/v1/threads/{id}", "get-thread", "Get a thread, in the order of its reply tree or from its end"),
		func(ctx context.Context, session *service.Session, in *threadInput) (*service.Thread, error) {
			if in.Sort == "newest" {
				return session.ThreadFromEnd(ctx, request(in.Scope, in.Paging), in.ID)
			}
			return session.Thread(ctx, request(in.Scope, in.Paging), in.ID)
		})
	route(s, get("/v1/threads", "list-threads", "List threads, the latest first"),
		func(ctx context.Context, session *service.Session, in *threadsInput) (*service.ThreadList, error) {
			return session.Threads(ctx, in.withZone(request(in.Scope, in.Paging)), in.Query)
		})
}
