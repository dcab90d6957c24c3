package service

import (
	"context"
	"fmt"
	"strings"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/sources/conversation"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/sink"
)

// conversationSource names the sightings of the turns that agents store.
const conversationSource = "conversations"

// A Turn is what one side of a conversation said.
type Turn = conversation.Turn

// Turns are some or all of a session's turns, oldest first.
type Turns = conversation.Conversation

// A TurnsReceipt says what became of some turns.
type TurnsReceipt struct {
	Collection string       `json:"collection"`
	User       string       `json:"user,omitempty"`
	Session    string       `json:"session"`
	ThreadID   model.ID     `json:"thread_id,omitzero" doc:"The session's thread. Absent if none of the turns can be read."`
	Turns      []StoredTurn `json:"turns" nullable:"false" doc:"One for each turn of the request, in its order."`
	sink.Summary
}

// HasThread reports whether any of the turns can be read.
func (r *TurnsReceipt) HasThread() bool { return r.ThreadID != model.None }

// Describe gives the counts in words, as in "2 new, 4 known already".
func (r *TurnsReceipt) Describe() string {
	parts := []string{fmt.Sprint(r.New, " new")}
	add := func(n int, what string) {
		if n > 0 {
			parts = append(parts, fmt.Sprint(n, " ", what))
		}
	}
	add(r.Held, "held for an admin's review")
	add(r.Unchanged+r.Updated, "known already")
	add(r.Forgotten, "kept out as forgotten or too old")
	add(r.LeftOut, "left out as a prompt or empty")
	return strings.Join(parts, ", ")
}

// A StoredTurn names the message of a turn.
type StoredTurn struct {
	ID model.ID `json:"id,omitzero" doc:"A memory can cite it. Absent if the turn is left out, held or forgotten."`
}

// StoreTurns adds to a session those turns that it lacks. They pass the sink as the lines of a chat.
func (s *Session) StoreTurns(ctx context.Context, collection string, in Turns) (*TurnsReceipt, error) {
	c, err := s.oneCollection(writeForUser, collection)
	if err != nil {
		return nil, err
	}
	in.User, err = s.userNamed(in.User)
	if err != nil {
		return nil, err
	}
	now := model.Now()
	if err := in.Check(now); err != nil {
		return nil, err
	}
	plan, err := in.Plan(ctx, c, now)
	if err != nil {
		return nil, err
	}
	receipt := &TurnsReceipt{Collection: c.Name(), User: in.User, Session: in.Session}
	receipt.Summary, err = s.commitTurns(ctx, c, plan.Messages)
	if err != nil {
		return nil, err
	}
	receipt.Unchanged += plan.Known
	receipt.Forgotten += plan.Forgotten
	receipt.LeftOut += plan.LeftOut
	return receipt, receipt.addTurns(ctx, c, plan.MessageIDs)
}

func (s *Session) commitTurns(ctx context.Context, c store.Collection, messages []connectors.Message) (sink.Summary, error) {
	if len(messages) == 0 {
		return sink.Summary{}, nil
	}
	for i := range messages {
		messages[i].Sighting.Place = s.key.Agent
	}
	batch := connectors.Batch{Stream: connectors.Stream{Collection: c.Name()}, Live: true, Messages: messages}
	source := sink.Source{Name: conversationSource, Writer: s.actor.By, Trace: s.actor.Trace, Connector: connectors.Only(batch)}
	summary, err := sink.Sync(ctx, s.service.Store, source)
	if err == nil && s.service.Committed != nil {
		s.service.Committed(&batch)
	}
	return summary, err
}

// addTurns lists the turns with some message ids, as they are stored now.
func (r *TurnsReceipt) addTurns(ctx context.Context, c store.Collection, messageIDs []string) error {
	ns := model.NamespaceOf(c.Name())
	ids := make([]model.ID, len(messageIDs))
	for i, messageID := range messageIDs {
		ids[i] = ns.Message(model.Chat, messageID)
	}
	messages, err := c.Messages(ctx, store.Selection{IDs: ids})
	if err != nil {
		return err
	}
	byID := model.ByID(messages)
	r.Turns = make([]StoredTurn, len(ids))
	for i, id := range ids {
		if m := byID[id]; m != nil {
			r.Turns[i].ID = m.ID
			r.ThreadID = m.Thread
		}
	}
	return nil
}
