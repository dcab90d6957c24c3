package mcpserver

import (
	"context"

	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/service"
	"github.com/skein/skein/internal/service/brief"
)

type rememberArguments struct {
	memory.Input
	// These three replace the fields of Input, in forms that are easier for a model to write.
	Metadata   labels `json:"metadata,omitempty" jsonschema:"Labels to filter by, each as name=value"`
	Observed   string `json:"observed,omitempty" jsonschema:"When it was so, as 2026-03-31 or in RFC 3339; by default the date of its latest message, or now"`
	Expires    string `json:"expires,omitempty" jsonschema:"When it stops being so, as 2026-03-31 (that day's start) or in RFC 3339"`
	Collection string `json:"collection,omitempty" jsonschema:"Needed if you write to several"`
	zoned
}

func remember(ctx context.Context, session *service.Session, in rememberArguments) (*brief.Answer, error) {
	observed, err := in.parseTime("observed", in.Observed, service.ParseTime)
	if err != nil {
		return nil, err
	}
	expires, err := in.parseTime("expires", in.Expires, service.ParseTime)
	if err != nil {
		return nil, err
	}
	input := in.Input
	input.Metadata = in.Metadata
	input.Observed = observed
	input.Expires = expires
	return brief.Remember(ctx, session, in.Collection, input)
}

type recallArguments struct {
	Query    string `json:"query,omitempty" jsonschema:"What you want to know; by default the latest"`
	AsOf     string `json:"as_of,omitempty" jsonschema:"Ask what was so then, as 2026-03-31 (that day's end) or in RFC 3339"`
	Past     bool   `json:"past,omitempty" jsonschema:"Also the superseded and expired ones"`
	Type     string `json:"type,omitempty"`
	Subject  string `json:"subject,omitempty"`
	Key      string `json:"key,omitempty"`
	Metadata labels `json:"metadata,omitempty" jsonschema:"Only those with all these labels, each as name=value"`
	Limit    int    `json:"limit,omitempty" jsonschema:"Most memories, by default 10"`
	zonedPaging
}

func recall(ctx context.Context, session *service.Session, in recallArguments) (*brief.Answer, error) {
	asOf, err := in.parseTime("as_of", in.AsOf, service.ParseAsOf)
	if err != nil {
		return nil, err
	}
	return brief.Recall(ctx, session, in.request(in.Limit), memory.Query{
		Text: in.Query, AsOf: asOf, Past: in.Past,
		Type: in.Type, Subject: in.Subject, Key: in.Key, Metadata: in.Metadata,
	})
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
		remember)
	addReader(s, "recall", "Recall facts",
		"Returns the memories that hold now, or held at a time, best first, and counts the stale ones that it withheld.",
		recall)
	addReader(s, "why", "Trace a memory", "Walks a memory back to the messages that it rests on, with the writer at each step.",
		func(ctx context.Context, session *service.Session, in memoryArguments) (*brief.Answer, error) {
			return brief.Why(ctx, session, "", in.ID)
		})
	addWriter(s, "feedback", "Rate a memory", "Says whether a recalled memory helped, which moves its rank a little.", false,
		func(ctx context.Context, session *service.Session, in feedbackArguments) (*noted, error) {
			_, err := session.Feedback(ctx, "", in.ID, in.Helpful)
			return &noted{true}, err
		})
	addWriter(s, "forget", "Forget a memory",
		"Removes one of your own memories for good, with those that rest on it alone. For a fact that has only changed, remember the new value instead.", true,
		func(ctx context.Context, session *service.Session, in memoryArguments) (*service.Removal, error) {
			removal, err := session.ForgetMemory(ctx, "", in.ID)
			return &removal, err
		})
}
