// Package review holds messages and memories after the fact, lists what is held, and releases it.
package review

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/domain/edits"
	"github.com/skein/skein/internal/domain/heldstore"
	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/query/lookup"
	"github.com/skein/skein/internal/query/search"
	"github.com/skein/skein/internal/store"
)

// ErrNotFound says that a selection names something that is not there.
var ErrNotFound = usererr.New(usererr.NotFound, "not found")

// A Queue is one collection's held messages and memories, as one admin sees them.
type Queue struct {
	Collection store.Collection
	Memories   *memory.Store
	Agent      memory.Agent
}

// An Item is a message or a memory that is held.
type Item struct {
	ID   model.ID `json:"id"`
	Type string   `json:"type" enum:"message,memory"`
	model.Hold
	Date      time.Time     `json:"date,omitzero"`
	MessageID string        `json:"message_id,omitempty"`
	From      model.Address `json:"from,omitzero"`
	Subject   string        `json:"subject,omitempty"`
	User      string        `json:"user,omitempty" doc:"Whose own memory or conversation it is."`
	Writer    string        `json:"writer,omitempty"`
	// Text is how a message begins, or all of a memory.
	Text          string   `json:"text"`
	ConflictsWith model.ID `json:"conflicts_with,omitzero"`
}

// List returns all that is held. Items that await a review come before those in quarantine, and the latest come first.
func (q Queue) List(ctx context.Context) ([]Item, error) {
	items := []Item{}
	for m, err := range heldstore.All(ctx, q.Collection) {
		if err != nil {
			return nil, err
		}
		items = append(items, Item{
			ID: m.ID, Type: memory.FromMessage, Hold: *m.Hold, User: m.User,
			Date: m.Date, MessageID: m.MessageID, From: m.From, Subject: m.Title(), Text: search.Opening(m),
		})
	}
	waiting, err := q.Memories.Waiting(ctx, q.Agent)
	if err != nil {
		return nil, err
	}
	for _, m := range waiting {
		items = append(items, Item{
			ID: m.ID, Type: memory.FromMemory, Hold: model.Hold{Level: levelOf(m), Reasons: m.Reasons}, User: m.User,
			Date: m.Observed, Subject: m.Subject, Writer: m.Writer, Text: m.Text, ConflictsWith: m.ConflictsWith,
		})
	}
	slices.SortStableFunc(items, func(a, b Item) int { return cmp.Or(cmp.Compare(b.Level, a.Level), b.Date.Compare(a.Date)) })
	return items, nil
}

// Count returns how many items List would.
func (q Queue) Count(ctx context.Context) (int, error) {
	messages, err := heldstore.Count(ctx, q.Collection)
	if err != nil {
		return 0, err
	}
	memories, err := q.Memories.Waiting(ctx, q.Agent)
	if err != nil {
		return 0, err
	}
	return messages + len(memories), nil
}

func levelOf(m memory.Memory) model.Level {
	if m.Status == memory.InReview {
		return model.Review
	}
	return model.Quarantine
}

// Named returns the message with an id, or all with a Message-ID, held ones too, with their text.
func Named(ctx context.Context, c store.View, name string) (found []*model.Message, _ error) {
	name = strings.TrimSpace(name)
	m, err := lookup.Stored(ctx, c, name)
	switch {
	case err != nil:
		return nil, err
	case m != nil && m.ID.String() == strings.ToLower(name):
		return []*model.Message{m}, nil
	case m != nil:
		family := []model.ID{edits.Family(m)}
		found, err = c.Messages(ctx, store.Selection{IDs: family, TwinsOf: family, Bodies: true, Attached: true})
		if err != nil {
			return nil, err
		}
	}
	for held, err := range heldstore.All(ctx, c) {
		if err != nil {
			return nil, err
		}
		if isNamed(held, name) {
			found = append(found, held)
		}
	}
	return found, nil
}

func isNamed(m *model.Message, name string) bool {
	return m.ID.String() == strings.ToLower(name) || m.MessageID == strings.Trim(name, "<>")
}
