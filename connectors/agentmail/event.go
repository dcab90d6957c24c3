package agentmail

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/skein/skein/connectors"
)

// An event is the envelope that webhooks and the WebSocket share.
type event struct {
	Type    string  `json:"event_type"`
	Message message `json:"message"`
	Send    message `json:"send"`
}

// Receive reads a webhook event. Those that bring no mail, and those for mail
// that the options leave out, give the zero Event.
func (c *Connector) Receive(_ string, body []byte) (connectors.Event, error) {
	var e event
	if err := json.Unmarshal(body, &e); err != nil {
		return connectors.Event{}, fmt.Errorf("not an AgentMail event: %w", err)
	}
	m := &e.Message
	read := c.received
	switch e.Type {
	case "message.received":
	case "message.received.spam", "message.received.blocked", "message.received.unauthenticated":
		read = c.withdrawn
	case "message.security.completed", "message.security.review", "message.security.override":
		read = c.scanned
	case "message.sent":
		m = &e.Send
		read = c.deferred
	default:
		return connectors.Event{}, nil
	}
	switch {
	case m.Inbox == "" || m.ID == "":
		return connectors.Event{}, fmt.Errorf("the %s event lacks its inbox_id or message_id", e.Type)
	case !c.opts.chosen(m.Inbox) || c.opts.tooOld(m):
		return connectors.Event{}, nil
	}
	return read(m), nil
}

// received stores what the event carries of a new mail, and leaves the rest to Fetch.
func (c *Connector) received(m *message) connectors.Event {
	if c.opts.APIKey == "" && m.status() == scanning {
		m.Armor.Status = "unavailable" // Without a key, the verdict cannot be asked for.
	}
	switch status := m.status(); {
	case status == withheld:
		return c.withdrawn(m)
	case status == scanning, c.opts.byPod():
		return c.deferred(m)
	case c.opts.APIKey != "" && m.Checks == nil:
		// An event can lack the sender's checks, and the gate would hold a proven sender for that.
		return c.deferred(m)
	}
	e := connectors.Event{Batch: connectors.Batch{Stream: c.route(m), Live: true, Messages: []connectors.Message{m.read()}}}
	if m.body != (body{}) {
		if c.opts.APIKey != "" && slices.ContainsFunc(m.Attachments, attachment.hasText) {
			e.Fetch = c.deferred(m).Fetch
		}
		return e
	}
	// The body was too large for an event, or the mail has none.
	e.Batch.Messages[0].Partial = true
	switch {
	case c.opts.APIKey == "" && m.BodyURL != "":
		hint, _ := json.Marshal(m) // It was read from JSON.
		e.Fetch = c.deferred(m).Fetch
		e.Fetch[0].Hint = string(hint)
	case c.opts.APIKey != "" || m.Preview != "":
		e.Fetch = c.deferred(m).Fetch
	}
	return e
}

// withdrawn removes m from the store. If the collection depends on the pod, which takes
// a request to learn, it leaves that to the next sync.
func (c *Connector) withdrawn(m *message) connectors.Event {
	if c.opts.byPod() {
		return connectors.Event{}
	}
	return connectors.Event{Batch: connectors.Batch{Stream: c.route(m), Withdrawn: []connectors.Sighting{m.sighting()}}}
}

// scanned has a mail fetched again after a scan has flagged it or a person has released it.
// The event has no date, so its verdict may already be out of date.
func (c *Connector) scanned(m *message) connectors.Event {
	if c.opts.APIKey == "" || m.Armor != nil && m.Armor.Verdict == "clear" {
		return connectors.Event{}
	}
	return c.deferred(m)
}

// deferred leaves all of m to Fetch.
func (c *Connector) deferred(m *message) connectors.Event {
	route := c.route(m)
	item := connectors.Item{Collection: route.Collection, Place: m.Inbox, ProviderID: m.ID}
	return connectors.Event{Batch: connectors.Batch{Stream: route}, Fetch: []connectors.Item{item}}
}

// route names m's collection, unless that depends on its pod.
func (c *Connector) route(m *message) connectors.Stream {
	return connectors.Stream{Collection: c.part(inbox{ID: m.Inbox}).Collection}
}
