package outgoing

import (
	"context"
	"strings"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/followers/changes"
	"github.com/skein/skein/internal/query/search"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/feed"
)

// maxFieldBytes bounds each field that a sender wrote. A receiver may refuse a large body,
// and one mail would then hold up all that follow it.
const maxFieldBytes = 1000

// An event is the body of a request, in the form that Standard Webhooks recommends.
type event struct {
	Type      model.ChangeType `json:"type"`
	Timestamp time.Time        `json:"timestamp"`
	Data      eventData        `json:"data"`
}

type eventData struct {
	ID             model.ID `json:"id"`
	MessageID      string   `json:"message_id,omitempty"`
	Collection     string   `json:"collection"`
	ThreadID       model.ID `json:"thread_id,omitzero"`
	FormerThreadID model.ID `json:"former_thread_id,omitzero"`
	Status         string   `json:"status,omitempty"`

	// The rest is only in a summary.

	Date    time.Time     `json:"date,omitzero"`
	From    model.Address `json:"from,omitzero"`
	Subject string        `json:"subject,omitempty"`
	Opening string        `json:"opening,omitempty"`
	Flags   []string      `json:"flags,omitempty"`
}

// eventID is the same at every attempt and in every daemon, so that a receiver can tell a repeat.
func (s *Sender) eventID(change feed.Change) string {
	return "msg_" + model.Digest(s.Name, s.Collection, string(change.Next))
}

// eventOf looks a change up again, and returns nil if its item has been held or forgotten since the batch was read.
func (s *Sender) eventOf(ctx context.Context, change feed.Change) (*event, error) {
	shown, err := s.view().Show(ctx, []feed.Change{change})
	if err != nil || len(shown) == 0 {
		return nil, err
	}
	c := shown[0]
	e := &event{Type: c.Type, Timestamp: c.Time, Data: eventData{
		ID: c.ID, Collection: c.Collection, ThreadID: c.ThreadID, FormerThreadID: c.FormerThreadID, Status: c.Status,
	}}
	if e.Timestamp.IsZero() { // The feed no longer knows when the message arrived.
		e.Timestamp = model.Now()
	}
	if len(c.MessageID) <= maxFieldBytes {
		e.Data.MessageID = c.MessageID
	}
	if s.Payload != Summary || !c.HasMessage() {
		return e, nil
	}
	messages, err := s.View.Messages.Messages(ctx, store.Selection{IDs: []model.ID{c.ID}, Bodies: true})
	if err != nil || len(messages) == 0 {
		return nil, err
	}
	e.Data.addSummary(messages[0])
	return e, nil
}

func (d *eventData) addSummary(m *model.Message) {
	d.Date = m.Date
	d.From = model.Address{Address: shorten(m.From.Address), Name: shorten(m.From.Name)}
	d.Subject = shorten(m.Title())
	d.Opening = shorten(search.Opening(m))
	d.Flags = m.Flags
}

func shorten(text string) string {
	if len(text) <= maxFieldBytes {
		return text
	}
	return strings.ToValidUTF8(text[:maxFieldBytes], "") + "…"
}

// view returns the changes that the webhook asks for.
func (s *Sender) view() changes.View {
	view := s.View
	view.Types = s.Types()
	return view
}
