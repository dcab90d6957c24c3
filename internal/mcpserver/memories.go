package mcpserver

import (
	"context"
	"time"

	"github.com/skein/skein/internal/access"
	"github.com/skein/skein/internal/brief"
	"github.com/skein/skein/internal/memory"
)

type rememberArguments struct {
	memory.Draft
	Collection string `json:"collection,omitempty" jsonschema:"Needed if you write to several"`
}

type recallArguments struct {
	Query    string            `json:"query,omitempty" jsonschema:"What you want to know; by default the latest"`
	AsOf     time.Time         `json:"as_of,omitzero" jsonschema:"Ask what was so at this RFC 3339 time"`
	Type     string            `json:"type,omitempty"`
	Subject  string            `json:"subject,omitempty"`
	Key      string            `json:"key,omitempty"`
	Metadata map[string]string `json:"metadata,omitempty"`
	Limit    int               `json:"limit,omitempty" jsonschema:"Most memories, by default 10"`
	paging
}

type memoryArguments struct {
	ID string `json:"id" jsonschema:"A memory's id"`
}

type feedbackArguments struct {
	ID      string `json:"id" jsonschema:"A memory's id"`
	Helpful bool   `json:"helpful"`
}

type noted struct {
	Noted bool `json:"noted"`
}

func (s *server) addMemoryTools() {
	addWriter(s, "remember", "Remember a fact",
		"Keeps one fact for later, with its sources. Give a subject and a key where the fact can change, so that a later value retires this one. "+
			"The answer lists similar memories; name those that are out of date in supersedes.", false,
		func(ctx context.Context, session *access.Session, in rememberArguments) (*brief.Answer, error) {
			return session.BriefRemember(ctx, in.Collection, in.Draft)
		})
	addReader(s, "recall", "Recall facts",
		"Returns the memories that hold now, or held at a time, best first, and counts the stale ones that it withheld.",
		func(ctx context.Context, session *access.Session, in recallArguments) (*brief.Answer, error) {
			return session.BriefRecall(ctx, in.request(in.Limit), memory.Query{Text: in.Query, AsOf: in.AsOf, Type: in.Type, Subject: in.Subject, Key: in.Key, Metadata: in.Metadata})
		})
	addReader(s, "why", "Trace a memory", "Walks a memory back to the messages that it rests on, with the writer at each step.",
		func(ctx context.Context, session *access.Session, in memoryArguments) (*brief.Answer, error) {
			return session.BriefWhy(ctx, "", in.ID)
		})
	addWriter(s, "feedback", "Rate a memory", "Says whether a recalled memory helped, which moves its rank a little.", false,
		func(ctx context.Context, session *access.Session, in feedbackArguments) (*noted, error) {
			_, err := session.Feedback(ctx, "", in.ID, in.Helpful)
			return &noted{true}, err
		})
	addWriter(s, "forget", "Forget a memory",
		"Removes one of your own memories for good, with those that rest on it alone. For a fact that has only changed, remember the new value instead.", true,
		func(ctx context.Context, session *access.Session, in memoryArguments) (*access.Removal, error) {
			removal, err := session.ForgetMemory(ctx, "", in.ID)
			return &removal, err
		})
}
