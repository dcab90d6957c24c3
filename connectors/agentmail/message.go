package agentmail

import (
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/skein/skein/connectors"
)

// A message is AgentMail's form of a mail. In a list it has no body.
type message struct {
	Inbox     string      `json:"inbox_id"`
	ID        string      `json:"message_id"`
	Thread    string      `json:"thread_id"`
	Labels    list        `json:"labels"`
	Armor     *armor      `json:"agent_armor"`
	Timestamp lenientTime `json:"timestamp"`
	Created   lenientTime `json:"created_at"`
	Updated   lenientTime `json:"updated_at"`

	From        list            `json:"from"`
	OldFrom     list            `json:"from_"`
	To          list            `json:"to"`
	Cc          list            `json:"cc"`
	Bcc         list            `json:"bcc"`
	ReplyTo     list            `json:"reply_to"`
	Subject     string          `json:"subject"`
	InReplyTo   list            `json:"in_reply_to"`
	References  list            `json:"references"`
	Headers     map[string]list `json:"headers"`
	Attachments []attachment    `json:"attachments"`
	Checks      *checks         `json:"authentication_results"`

	body
	Preview string `json:"preview"`
	BodyURL string `json:"body_url"`

	// damaged says that a field had the wrong type, and was left out.
	damaged bool
}

type body struct {
	Text string `json:"text"`
	HTML string `json:"html"`
}

type attachment struct {
	ID   string `json:"attachment_id"`
	Name string `json:"filename"`
	Type string `json:"content_type"`
	Size int64  `json:"size"`

	content []byte // once it is downloaded
}

// UnmarshalJSON salvages, so that one odd message does not cost a whole page.
func (m *message) UnmarshalJSON(data []byte) error {
	type fields message
	err := json.Unmarshal(data, (*fields)(m))
	_, m.damaged = errors.AsType[*json.UnmarshalTypeError](err)
	if m.damaged {
		return nil
	}
	return err
}

// A list is an array of strings, or one string. Anything else is empty.
type list []string

func (l *list) UnmarshalJSON(data []byte) error {
	var one string
	if json.Unmarshal(data, (*[]string)(l)) != nil && json.Unmarshal(data, &one) == nil {
		*l = list{one}
	}
	return nil
}

// An lenientTime is a time that is zero if it cannot be read.
type lenientTime struct{ time.Time }

func (i *lenientTime) UnmarshalJSON(data []byte) error {
	_ = i.Time.UnmarshalJSON(data)
	return nil
}

func (m *message) sighting() connectors.Sighting {
	return connectors.Sighting{Place: m.Inbox, ProviderID: m.ID, Labels: m.Labels, AsOf: m.Updated.Time}
}

// withheldLabels keep a mail out of the store. They include every label that can hide mail
// from a key, so a missing permission never makes a listing leave out stored mail.
var withheldLabels = []string{"spam", "blocked", "unauthenticated", "trash", "agent-armor-held"}

func isWithheldLabel(label string) bool { return slices.Contains(withheldLabels, label) }

// An armor is the state of AgentMail's scan for prompt injection.
type armor struct {
	Status   string `json:"status"`
	Verdict  string `json:"verdict"`
	Override any    `json:"manual_override"`
}

func (a *armor) isReleased() bool { return a.Override != nil && a.Override != false }

// verdict says why the write gate should hold a mail. It is empty if the mail was cleared, released
// or not subject to a scan. A failed scan does not clear a mail, since a sender can make it fail.
func (a *armor) verdict() string {
	switch {
	case a == nil, a.isReleased(), a.Status == "complete" && a.Verdict == "clear":
		return ""
	case a.Status == "complete":
		return "flagged"
	}
	return "unscanned"
}

// A status says whether a mail may be stored.
type status int

const (
	admitted status = iota
	scanning
	withheld
)

// status withholds a flagged mail only if AgentMail itself holds it, since AgentMail can release
// no other. Other flagged mail is admitted with a verdict, for the write gate.
func (m *message) status() status {
	switch {
	case slices.ContainsFunc(m.Labels, isWithheldLabel):
		return withheld
	case m.Armor != nil && m.Armor.Status == "pending" && !m.Armor.isReleased():
		return scanning
	}
	return admitted
}
