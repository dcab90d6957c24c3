package api

import (
	"context"
	"net/http"

	"github.com/skein/skein/internal/query/search"
	"github.com/skein/skein/internal/service"
	"github.com/skein/skein/internal/service/brief"
)

type searchInput struct {
	Query string `query:"q" required:"true" minLength:"1" maxLength:"10000" doc:"A question, and any operators such as from:ada or after:2026-01."`
	Mode  string `query:"mode" enum:"hybrid,keyword,semantic" default:"hybrid"`
	By    string `query:"by" enum:"thread,message" default:"thread"`
	Scope
	Zoned
	Paging
}

type messageInput struct {
	ID string `path:"id" doc:"An id, or a message_id."`
	Scope
}

type threadInput struct {
	ID   string `path:"id" doc:"A thread's id, or the id or message_id of one of its messages."`
	Sort string `query:"sort" enum:"tree,newest" default:"tree" doc:"With newest, a long thread is read from its end."`
	Scope
	Paging
}

type threadsInput struct {
	Scope
	Zoned
	Paging
}

type contextRequest struct {
	Question  string `json:"question,omitempty" maxLength:"10000"`
	MessageID string `json:"message_id,omitempty" doc:"The message to answer: its Message-ID, its provider's id or its id."`
	Text      string `json:"text,omitempty" doc:"Or that message's text."`
	From      string `json:"from,omitempty" doc:"The address that text came from."`
	MaxTokens int    `json:"max_tokens,omitempty" minimum:"500" maximum:"20000" default:"2000"`
	Cursor    string `json:"cursor,omitempty"`
}

func (s *server) addReads() {
	route(s, get("/v1/search", "search", "Find threads by words and by meaning"),
		func(ctx context.Context, session *service.Session, in *searchInput) (*service.Results, error) {
			q := search.Query{Text: in.Query, Mode: search.Mode(in.Mode), By: search.Grouping(in.By)}
			return session.Search(ctx, in.withZone(request(in.Scope, in.Paging)), q)
		})
	route(s, post("/v1/context", "context", "Gather what to know before answering, within a budget of tokens", http.StatusOK),
		func(ctx context.Context, session *service.Session, in *zoned[contextRequest]) (*brief.Answer, error) {
			body := in.Body
			page := service.Request{Collection: in.Collection, Cursor: body.Cursor, Zone: in.zone}
			r := brief.Request{Request: page, Budget: body.MaxTokens}
			topic := brief.Topic{Question: body.Question, MessageID: body.MessageID, Text: body.Text, From: body.From}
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
			return session.Threads(ctx, in.withZone(request(in.Scope, in.Paging)))
		})
}
