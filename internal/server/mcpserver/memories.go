package mcpserver

import (
	"bytes"
	"context"
	"encoding/json"
	"reflect"

	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/service"
	"github.com/skein/skein/internal/service/brief"
)

type rememberArguments struct {
	memory.Input
	// These five replace the fields of Input, in forms that are easier for a model to write.
	Text       string `json:"text,omitempty" jsonschema:"One fact, in a sentence that makes sense alone"`
	Metadata   labels `json:"metadata,omitempty" jsonschema:"Labels to filter by, each as name=value"`
	Observed   string `json:"observed,omitempty" jsonschema:"When it was so, as 2026-03-31 or in RFC 3339; by default the date of its latest message, or now"`
	Starts     string `json:"starts,omitempty" jsonschema:"When it becomes so, if that is later"`
	Expires    string `json:"expires,omitempty" jsonschema:"When it stops being so, as 2026-03-31 (that day's start) or in RFC 3339"`
	Turns      []turn `json:"turns,omitempty" jsonschema:"In place of text, turns of your conversation with the user: the new ones, or all"`
	Session    string `json:"session,omitempty" jsonschema:"That conversation's name"`
	Collection string `json:"collection,omitempty" jsonschema:"Needed if you write to several"`
	zoned
}

type turn struct {
	Role    string `json:"role" jsonschema:"user, assistant or tool"`
	Content string `json:"content"`
}

// UnmarshalJSON refuses unknown fields. A turn whose content has another name would be left out as empty.
func (t *turn) UnmarshalJSON(raw []byte) error {
	type fields turn
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.DisallowUnknownFields()
	return decoder.Decode((*fields)(t))
}

func rememberTurns(ctx context.Context, session *service.Session, in rememberArguments) (*brief.Answer, error) {
	expected := rememberArguments{Turns: in.Turns, Session: in.Session, Collection: in.Collection, zoned: in.zoned}
	expected.User = in.User
	if !reflect.DeepEqual(in, expected) {
		return nil, invalid("turns go with user, session and collection alone; remember a fact in a call of its own")
	}
	turns := service.Turns{User: in.User, Session: in.Session}
	for _, t := range in.Turns {
		turns.Turns = append(turns.Turns, service.Turn{Role: t.Role, Content: t.Content})
	}
	return brief.StoreTurns(ctx, session, in.Collection, turns)
}

func remember(ctx context.Context, session *service.Session, in rememberArguments) (*brief.Answer, error) {
	switch {
	case in.Turns != nil:
		return rememberTurns(ctx, session, in)
	case in.Session != "":
		return nil, invalid("the argument session goes with turns; for a fact, leave it out")
	case in.Text == "":
		return nil, invalid("the argument text is missing; give the fact as a string, or give turns")
	}
	observed, err := in.parseTime("observed", in.Observed, service.ParseTime)
	if err != nil {
		return nil, err
	}
	starts, err := in.parseTime("starts", in.Starts, service.ParseTime)
	if err != nil {
		return nil, err
	}
	expires, err := in.parseTime("expires", in.Expires, service.ParseTime)
	if err != nil {
		return nil, err
	}
	input := in.Input
	input.Text = in.Text
	input.Starts = starts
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

type whyArguments struct {
	memoryArguments
	History bool `json:"history,omitempty" jsonschema:"Get its writes and the other values of its fact instead"`
}

func why(ctx context.Context, session *service.Session, in whyArguments) (*brief.Answer, error) {
	if in.History {
		return brief.History(ctx, session, "", in.ID)
	}
	return brief.Why(ctx, session, "", in.ID)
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
			"The answer lists similar memories; name those that are out of date in supersedes. Give user if it is for one person alone.", false,
		remember)
	addReader(s, "recall", "Recall facts",
		"Returns the memories that hold now, or held at a time, best first, and counts the stale ones that it withheld.",
		recall)
	addReader(s, "why", "Trace a memory", "Walks a memory back to the messages that it rests on, with the writer at each step.", why)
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
