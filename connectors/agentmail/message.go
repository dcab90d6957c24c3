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
	Inbox     string  `json:"inbox_id"`
	ID        string  `json:"message_id"`
	Thread    string  `json:"thread_id"`
	Labels    list    `json:"labels"`
	Armor     *armor  `json:"agent_armor"`
	Timestamp instant `json:"timestamp"`
	Created   instant `json:"created_at"`
	Updated   instant `json:"updated_at"`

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

// An instant is a time that is zero if it cannot be read.
type instant struct{ time.Time }

func (i *instant) UnmarshalJSON(data []byte) error {
	_ = i.Time.UnmarshalJSON(data)
	return nil
}

func (m *message) sighting() connectors.Sighting {
	return connectors.Sighting{Place: m.Inbox, ProviderID: m.ID, Labels: m.Labels, AsOf: m.Updated.Time}
}

// withheldLabels keep a mail out of the store. They include every label that can
// hide mail from a key, so a listing never lacks stored mail for want of a permission.
var withheldLabels = []string{"spam", "blocked", "unauthenticated", "trash", "agent-armor-held"}

func isWithheldLabel(label string) bool { return slices.Contains(withheldLabels, label) }

// An armor is the state of AgentMail's scan for prompt injection.
type armor struct {
	Status   string `json:"status"`
	Verdict  string `json:"verdict"`
	Override any    `json:"manual_override"`
}

func (a *armor) isReleased() bool { return a.Override != nil && a.Override != false }

// doubt says why the write gate should hold a mail, or is empty if the mail was cleared,
// released or never up for a scan. A sender can make a scan fail, so that clears nothing.
func (a *armor) doubt() string {
	switch {
	case a == nil, a.isReleased(), a.Status == "complete" && a.Verdict == "clear":
		return ""
	case a.Status == "complete":
		return "flagged"
	}
	return "unscanned"
}

// A standing says whether a mail may be stored.
type standing int

const (
	admitted standing = iota
	scanning
	withheld
)

// standing waits for a release only where AgentMail holds the mail, since it can
// release no other. The rest of what its scan doubts is left to the write gate.
func (m *message) standing() standing {
	switch {
	case slices.ContainsFunc(m.Labels, isWithheldLabel):
		return withheld
	case m.Armor != nil && m.Armor.Status == "pending" && !m.Armor.isReleased():
		return scanning
	}
	return admitted
}
