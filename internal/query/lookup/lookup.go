// Package lookup finds messages and threads by name, and lists the latest ones. It does no ranking.
//
// A name is whatever a user may have at hand: Skein's id of a message or a thread, a Message-ID
// with or without angle brackets, or a provider's id. Start reading at [Message] and resolve.
package lookup

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/domain/messagejson"
	"github.com/skein/skein/internal/store"
)

// ErrNotFound means that a collection has nothing with a given name. The functions here wrap it.
var ErrNotFound = usererr.New(usererr.NotFound, "not found")

// Message returns the message that has name as its id or its Message-ID. If there is none, it
// returns the latest message that has name as a provider's id.
func Message(ctx context.Context, c store.View, name string) (messagejson.Message, error) {
	m, err := resolve(ctx, c, name, wantMessage)
	if err != nil {
		return messagejson.Message{}, err
	}
	return messagejson.MessageOf(m), nil
}

// Find is like [Message], but returns the message as the store has it.
func Find(ctx context.Context, c store.View, name string) (*model.Message, error) {
	return resolve(ctx, c, name, wantMessage)
}

// Stored is like [Find], but returns nil if there is no such message.
func Stored(ctx context.Context, c store.View, name string) (*model.Message, error) {
	m, err := resolve(ctx, c, name, wantMessage)
	if errors.Is(err, ErrNotFound) {
		return nil, nil
	}
	return m, err
}

// IDOf returns the id of the named message. If none is stored, it returns the id that a mail
// with that name would have, so that the audit log can be searched for a removed message.
func IDOf(ctx context.Context, c store.View, name string) (model.ID, error) {
	m, err := Stored(ctx, c, name)
	if err != nil {
		return model.None, err
	}
	if m != nil {
		return m.ID, nil
	}
	if id, err := uuid.Parse(name); err == nil {
		return id, nil
	}
	return model.NamespaceOf(c.Name()).Message(model.Email, strings.Trim(name, "<>")), nil
}

// A Thread is a whole conversation.
type Thread struct {
	ThreadID     model.ID `json:"thread_id"`
	Subject      string   `json:"subject"`
	MessageCount int      `json:"message_count"`
	// Messages are in the order of the reply tree: each is followed by its replies,
	// oldest first.
	Messages []Reply `json:"messages"`
}

// A Reply is a message in its thread's tree.
type Reply struct {
	messagejson.Message
	Depth int `json:"depth"`
	// MissingParent is the message_id of a parent that has not arrived.
	MissingParent string `json:"missing_parent,omitempty"`
}

// ThreadOf returns the thread with the given id, present or former, or the thread
// of the message that [Message] would return.
func ThreadOf(ctx context.Context, c store.View, name string) (*Thread, error) {
	member, err := resolve(ctx, c, name, wantThread)
	if err != nil {
		return nil, err
	}
	messages, err := c.Messages(ctx, store.Selection{IDs: []model.ID{member.ID}, Threads: []model.ID{member.Thread}, Bodies: true})
	if err != nil {
		return nil, err
	}
	if len(messages) == 0 {
		return nil, fmt.Errorf("thread %q: %w", name, ErrNotFound)
	}
	slices.SortFunc(messages, model.Chronological)
	return &Thread{
		ThreadID:     member.Thread,
		Subject:      model.SubjectOf(messages),
		MessageCount: len(messages),
		Messages:     tree(messages),
	}, nil
}

// tree walks the replies depth first, taking siblings in the order given.
func tree(messages []*model.Message) (walk []Reply) {
	byID := model.ByID(messages)
	replies := map[*model.Message][]*model.Message{} // by parent; the roots are under nil
	for _, m := range messages {
		replies[byID[m.Parent]] = append(replies[byID[m.Parent]], m)
	}
	var visit func(parent *model.Message, depth int)
	visit = func(parent *model.Message, depth int) {
		for _, m := range replies[parent] {
			walk = append(walk, Reply{Message: messagejson.MessageOf(m), Depth: depth, MissingParent: m.MissingParent()})
			visit(m, depth+1)
		}
	}
	visit(nil, 0)
	return walk
}
