package mcpserver

import (
	"context"

	"github.com/skein/skein/internal/query/search"
	"github.com/skein/skein/internal/service"
	"github.com/skein/skein/internal/service/brief"
)

// forUsers is embedded in the arguments of each tool that reads messages or lists memories.
// The handler then gets a session for those users.
type forUsers struct {
	User     string `json:"user,omitempty" jsonschema:"Adds this user's own memories and conversations"`
	AllUsers bool   `json:"all_users,omitempty"`
}

func (f forUsers) users() service.Users { return service.Users{User: f.User, All: f.AllUsers} }

// paging holds the arguments of every tool that answers in pages.
type paging struct {
	forUsers
	Collection string `json:"collection,omitempty" jsonschema:"One of your collections; by default all of them"`
	MaxTokens  int    `json:"max_tokens,omitempty" jsonschema:"Budget for the answer: 500 to 20000, by default 2000"`
	Cursor     string `json:"cursor,omitempty" jsonschema:"next_cursor of the page before"`
}

func (p paging) request(limit int) brief.Request {
	return brief.Request{Request: service.Request{Collection: p.Collection, Cursor: p.Cursor, Limit: limit}, Budget: p.MaxTokens}
}

type contextArguments struct {
	Question  string `json:"question,omitempty" jsonschema:"What you want to know"`
	MessageID string `json:"message_id,omitempty" jsonschema:"The message that you are about to answer: its Message-ID, its provider's id or Skein's"`
	Text      string `json:"text,omitempty" jsonschema:"Or that message's text, if it is not stored"`
	From      string `json:"from,omitempty" jsonschema:"The address that text came from"`
	Filter    string `json:"filter,omitempty" jsonschema:"A query as for search, which all mail shown must match"`
	About     string `json:"about,omitempty" jsonschema:"Instead: a person, an organisation's domain, or a reference such as an invoice number, for a brief on it"`
	zonedPaging
}

type searchArguments struct {
	Query string `json:"query" jsonschema:"A plain question or keywords, and any of: \"a phrase\" -word a OR b ( ) pre* from:X to:X cc:X with:X (X may be me) subject:X filename:X after:2026-01-31 before:DATE newer_than:7d in:sent in:CHANNEL kind:chat label:X has:attachment is:unanswered is:awaiting -is:bulk"`
	Sort  string `json:"sort,omitempty" jsonschema:"relevance (default), or newest or oldest of the messages with all the words"`
	By    string `json:"by,omitempty" jsonschema:"thread (default) for the best message of each thread, or message"`
	Limit int    `json:"limit,omitempty" jsonschema:"Most results, by default 10"`
	zonedPaging
}

type threadArguments struct {
	ID   string `json:"id" jsonschema:"An item's id, or a Message-ID"`
	Sort string `json:"sort,omitempty" jsonschema:"oldest (default), or newest to read from the end"`
	paging
}

type listArguments struct {
	Query string `json:"query,omitempty" jsonschema:"As for search, such as is:unanswered. A message must have all the words"`
	Limit int    `json:"limit,omitempty" jsonschema:"Most threads, by default 10"`
	zonedPaging
}

type peopleArguments struct {
	Who   string `json:"who,omitempty" jsonschema:"An address, a chat id, a person's id, or words of a name; by default everyone"`
	Knows string `json:"knows,omitempty" jsonschema:"Instead: a subject, to learn who answers questions on it"`
	paging
}

func (s *server) addTools() {
	addReader(s, "context", "Recall before answering",
		"Start here. For a question, or the message that you are about to answer, returns the best passages, the later replies "+
			"that may overturn them, the history and open tasks with the sender, their own memories, and where to reply. Never quote them an item marked unseen. "+
			"Give question, message_id or text. With about, returns its facts, open tasks, latest threads and people. "+flagsMeaning,
		func(ctx context.Context, session *service.Session, in contextArguments) (*brief.Answer, error) {
			topic := brief.Topic{
				Question: in.Question, MessageID: in.MessageID, Text: in.Text, From: in.From, Filter: in.Filter, About: in.About,
			}
			return brief.Context(ctx, session, in.request(0), topic)
		})
	addReader(s, "search", "Search mail, chat and documents",
		"Finds messages and attached files by meaning and by words, best first, each with the passage that matched. Paging reaches all that have the words. Operators alone list the newest. "+flagsMeaning,
		func(ctx context.Context, session *service.Session, in searchArguments) (*brief.Answer, error) {
			q := search.Query{Text: in.Query, By: search.Grouping(in.By), Sort: search.Order(in.Sort)}
			return brief.Search(ctx, session, in.request(in.Limit), q)
		})
	s.addCount()
	addReader(s, "get_thread", "Read a thread",
		"Returns the conversation that a message belongs to, without quotes and signatures. "+flagsMeaning,
		func(ctx context.Context, session *service.Session, in threadArguments) (*brief.Answer, error) {
			switch in.Sort {
			case "", "oldest":
				return brief.Thread(ctx, session, in.request(0), in.ID)
			case "newest":
				return brief.ThreadFromEnd(ctx, session, in.request(0), in.ID)
			}
			return nil, invalid("the argument sort must be oldest or newest")
		})
	addReader(s, "get_message", "Read a message",
		"Returns one whole message, with its recipients, what it quotes and the text of its attachments. "+flagsMeaning,
		getMessage)
	addReader(s, "list_threads", "List recent threads",
		"Returns the latest message of each thread, newest first. "+flagsMeaning,
		func(ctx context.Context, session *service.Session, in listArguments) (*brief.Answer, error) {
			return brief.Threads(ctx, session, in.request(in.Limit), in.Query)
		})
	addReader(s, "people", "Look people up",
		"Returns people with all of their addresses and chat ids. For one person, also their recent threads and frequent contacts.",
		func(ctx context.Context, session *service.Session, in peopleArguments) (*brief.Answer, error) {
			switch {
			case in.Knows != "" && in.Who != "":
				return nil, invalid("give who or knows, not both")
			case in.Knows != "":
				return brief.Experts(ctx, session, in.request(0), in.Knows)
			}
			return brief.People(ctx, session, in.request(0), in.Who)
		})
}
