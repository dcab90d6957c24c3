// Package messagejson holds the JSON form of a message, which programs rely on: fields
// may be added, but none is renamed or removed.
package messagejson

import (
	"time"

	"github.com/skein/skein/internal/base/model"
)

// A Message is a stored message as users see it.
type Message struct {
	Type      string   `json:"type"`
	ID        model.ID `json:"id"`
	MessageID string   `json:"message_id"`
	Kind      string   `json:"kind"`
	ThreadID  model.ID `json:"thread_id,omitzero"`
	// ParentID is present only when the parent is a stored message.
	ParentID model.ID `json:"parent_id,omitzero"`
	// ParentInferred is true if no header names the parent, and it was found by what the message quotes.
	ParentInferred bool             `json:"parent_inferred,omitempty"`
	Date           time.Time        `json:"date,omitzero"`
	From           model.Address    `json:"from,omitzero"`
	To             []model.Address  `json:"to,omitempty"`
	Cc             []model.Address  `json:"cc,omitempty"`
	Bcc            []model.Address  `json:"bcc,omitempty"`
	ReplyTo        []model.Address  `json:"reply_to,omitempty"`
	Subject        string           `json:"subject,omitempty"`
	Conversation   string           `json:"conversation,omitempty"`
	User           string           `json:"user,omitempty" doc:"Whose conversation with an agent it belongs to. Absent if it is shared."`
	Role           string           `json:"role,omitempty" doc:"Who spoke this turn of an agent's conversation."`
	Text           string           `json:"text"`
	OwnText        string           `json:"own_text"`
	Labels         []string         `json:"labels,omitempty"`
	Attachments    []Attachment     `json:"attachments,omitempty"`
	Bulk           bool             `json:"bulk,omitempty"`
	Sightings      []model.Sighting `json:"sightings,omitempty"`
	// Notes say what was left out or could not be read. Skein writes them, and they quote nothing.
	Notes []string `json:"notes,omitempty"`
	// Flags are the gate's warnings, such as the kinds of secret that it found.
	Flags []string `json:"flags,omitempty"`
	// Held is true for a message that is kept out of threads and searches. Reasons say why.
	Held    bool     `json:"held,omitempty"`
	Reasons []string `json:"reasons,omitempty"`
}

// An Attachment is a file that came with a message.
type Attachment struct {
	model.Attachment
	// Text is given where one message is shown, and in an export.
	Text string `json:"text,omitempty"`
}

// MessageOf returns the JSON form of a message that was read with its body.
func MessageOf(m *model.Message) Message {
	v := Message{
		Type:         "message",
		ID:           m.ID,
		MessageID:    m.MessageID,
		Kind:         m.Kind,
		ThreadID:     m.Thread,
		Date:         m.Date,
		From:         m.From,
		To:           m.To,
		Cc:           m.Cc,
		Bcc:          m.Bcc,
		ReplyTo:      m.ReplyTo,
		Subject:      m.Subject,
		Conversation: m.Conversation,
		User:         m.User,
		Role:         m.Role,
		Text:         m.Text,
		OwnText:      m.OwnText,
		Labels:       m.Labels(),
		Bulk:         m.Bulk,
		Sightings:    m.PublicSightings(),
		Notes:        m.Notes,
		Flags:        m.Flags,
	}
	for _, a := range m.Attachments {
		v.Attachments = append(v.Attachments, Attachment{Attachment: a, Text: m.Attached[a.Digest]})
	}
	if m.Hold != nil {
		v.Held = true
		v.Reasons = m.Hold.Reasons
	}
	if m.ParentStored {
		v.ParentID = m.Parent
		v.ParentInferred = m.Inferred
	}
	return v
}

// A ProviderID is how a source knows a message: an inbox or folder, and an id in it.
type ProviderID struct {
	Source string `json:"source"`
	Place  string `json:"place"`
	ID     string `json:"id"`
}

// ProviderIDs returns the provider's id of each sighting that has one.
func ProviderIDs(sightings []model.Sighting) (ids []ProviderID) {
	for _, s := range sightings {
		if s.ProviderID != "" {
			ids = append(ids, ProviderID{Source: s.Source, Place: s.Place, ID: s.ProviderID})
		}
	}
	return ids
}
