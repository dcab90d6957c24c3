package model

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"
)

// The kinds of message.
const (
	Email    = "email"
	Chat     = "chat"
	Document = "document"
)

// Kinds lists them.
var Kinds = []string{Email, Chat, Document}

// A Message is a stored mail, chat line or document. Its JSON is how it is kept while held.
type Message struct {
	ID ID `json:"id"`
	// TwinOf is set on a message that reuses the MessageID of an earlier,
	// different one, and names that one.
	TwinOf    ID     `json:"twin_of,omitzero"`
	Kind      string `json:"kind"`
	MessageID string `json:"message_id"`
	Subject   string `json:"subject,omitempty"`
	// Date is in UTC and whole microseconds, or zero if unknown.
	Date time.Time `json:"date,omitzero"`

	Placement `json:"-"`
	Details
	Body

	// Analysis is set only on a long message that is on its way into a store.
	Analysis *Analysis `json:"-"`
}

// An Analysis holds the parts of a message's [Content] that take long to derive. It is
// made before the transaction, so that other writers need not wait for it.
type Analysis struct {
	// Of is the message as it was analysed. The transaction may change it, as by a redaction.
	Of      Message
	Terms   []string
	Profile []byte
	Files   []File
}

// A Placement holds a message's IN_THREAD and REPLY_TO edges.
type Placement struct {
	Thread ID
	// Parent is a message if ParentStored, else a placeholder, or None.
	Parent       ID
	ParentStored bool
	// Inferred says that no header names the parent: the message quotes it.
	Inferred bool
}

// Details are the fields that no query looks into. A store keeps them as JSON.
type Details struct {
	From         Address      `json:"from,omitzero"`
	To           []Address    `json:"to,omitempty"`
	Cc           []Address    `json:"cc,omitempty"`
	Bcc          []Address    `json:"bcc,omitempty"`
	Conversation string       `json:"conversation,omitempty"`
	Attachments  []Attachment `json:"attachments,omitempty"`
	Bulk         bool         `json:"bulk,omitempty"`
	Sightings    []Sighting   `json:"sightings,omitempty"`
	// Notes say, in Skein's own words, what was left out or could not be read.
	Notes []string `json:"notes,omitempty"`
	Provenance
}

// Provenance is what identity and threading need beyond a message's visible
// fields. An export carries it, so that an import rebuilds the same graph.
type Provenance struct {
	Claims      Claims `json:"claims,omitzero"`
	Fingerprint []byte `json:"fingerprint,omitempty"`
	// Variant tells twins apart, and is empty on the first message under an id.
	Variant string `json:"variant,omitempty"`
	// Editable is true as long as only sources that own their ids gave the message.
	Editable bool `json:"editable,omitempty"`
	// Edited is when the source says that the stored text was written, if it was not the first.
	Edited time.Time `json:"edited,omitzero"`
	// Partial, List, Reader and Digest describe the copy whose text is stored.
	Partial bool   `json:"partial,omitempty"`
	List    string `json:"list,omitempty"`
	Reader  int    `json:"reader,omitempty"`
	Digest  string `json:"digest,omitempty"`
	// Editor is the sighting that last edited the text, with the time and run of that edit.
	Editor *Sighting `json:"editor,omitempty"`

	// Backing holds each sighting's own claims, by its key, once copies have differed in
	// them. A sighting without an entry backs them all.
	Backing map[string]Claims `json:"backing,omitempty"`
	// Inherited are the claims of forgotten messages, which keep their thread joined.
	Inherited Claims `json:"inherited,omitzero"`
	// StandsIn marks the twin that gets the replies while the first is not in the graph.
	StandsIn bool `json:"stands_in,omitempty"`

	// Hold is set on a message that is kept out of the graph. Released says that someone
	// has let it in, so that the gate does not hold it again.
	Hold     *Hold `json:"hold,omitempty"`
	Released bool  `json:"released,omitempty"`
	// Flags name the kinds of secret that the gate found in it.
	Flags []string `json:"flags,omitempty"`
}

// A Body is a message's text. Queries load it only on request.
type Body struct {
	Text    string `json:"text"`
	OwnText string `json:"own_text"`
	// Attached holds the text of attachments by their Digest. It is loaded on a request of its own.
	Attached map[string]string `json:"attached,omitempty"`
}

// Attach keeps the text of an attachment, and returns its digest, or "" for no text.
func (b *Body) Attach(text string) (digest string) {
	if text == "" {
		return ""
	}
	if b.Attached == nil {
		b.Attached = map[string]string{}
	}
	digest = Digest(text)
	b.Attached[digest] = text
	return digest
}

// An Attachment describes a file that came with a message.
type Attachment struct {
	Name string `json:"name,omitempty"`
	Type string `json:"type,omitempty"`
	Size int64  `json:"size"`
	// Digest identifies the file's text, and is empty if none was read.
	Digest string `json:"digest,omitempty"`
	// Note says why some or all of the text could not be read.
	Note string `json:"note,omitempty"`
}

// A Sighting records that a source showed a message in some place.
type Sighting struct {
	Source     string   `json:"source"`
	Place      string   `json:"place,omitempty"`
	ProviderID string   `json:"provider_id,omitempty"`
	Labels     []string `json:"labels,omitempty"`
	// AsOf is when the provider last changed the item, if it said.
	AsOf time.Time `json:"as_of,omitzero"`
	// Version identifies the text that an editable message last had there.
	Version string `json:"version,omitempty"`
	// Time, Run and Writer tell of the first time that it was seen there.
	Time   time.Time `json:"time,omitzero"`
	Run    string    `json:"run,omitempty"`
	Writer string    `json:"writer,omitempty"`
}

// Title returns the subject, or else the name of the chat.
func (m *Message) Title() string { return cmp.Or(m.Subject, m.Conversation) }

// Service returns the provider's name that a connector has put before its chat's id, or "".
func (d *Details) Service() string {
	if service, _, ok := strings.Cut(d.Claims.Channel, ":"); ok && d.Claims.Channel != d.Conversation {
		return service
	}
	return ""
}

// Sources returns the sorted names of the sources that have shown the message.
func (d *Details) Sources() []string {
	var names []string
	for _, s := range d.Sightings {
		names = append(names, s.Source)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Labels returns the sorted labels of all of the message's sightings.
func (d *Details) Labels() []string {
	var labels []string
	for _, s := range d.Sightings {
		labels = append(labels, s.Labels...)
	}
	slices.Sort(labels)
	return slices.Compact(labels)
}

// Chronological orders messages by date, and those of one date by their source's
// ids, so that the order is the same in every collection.
func Chronological(a, b *Message) int {
	if order := a.Date.Compare(b.Date); order != 0 {
		return order
	}
	return cmp.Or(cmp.Compare(a.sortID(), b.sortID()), byDateAndID(a, b))
}

var digits = regexp.MustCompile(`\d+`)

// sortID returns the source's id in a form that puts a chat's line "2" before "10".
func (m *Message) sortID() string {
	if m.Conversation == "" {
		return m.MessageID
	}
	return digits.ReplaceAllStringFunc(m.MessageID, func(number string) string {
		const width = 20 // of the largest 64-bit number
		return strings.Repeat("0", max(width-len(number), 0)) + number
	})
}

// byDateAndID compares ids as text. Stores keep the subjects of threads, which depend on it.
func byDateAndID(a, b *Message) int {
	return cmp.Or(a.Date.Compare(b.Date), cmp.Compare(a.MessageID, b.MessageID), cmp.Compare(a.Variant, b.Variant))
}

// OpeningFirst orders a thread's messages so that the one which names it comes first: its earliest
// mail that has a subject and answers nothing, or else its earliest message. A reply that is
// dated back thus does not rename the thread.
func OpeningFirst(a, b *Message) int {
	rank := func(m *Message) int {
		if m.Kind == Email && m.Parent == None && m.Subject != "" {
			return 0
		}
		return 1
	}
	return cmp.Or(cmp.Compare(rank(a), rank(b)), byDateAndID(a, b))
}

// SubjectOf returns the subject of the thread that some messages make up.
func SubjectOf(members []*Message) string { return slices.MinFunc(members, OpeningFirst).Title() }

// ByID indexes messages by their ids.
func ByID(messages []*Message) map[ID]*Message {
	byID := make(map[ID]*Message, len(messages))
	for _, m := range messages {
		byID[m.ID] = m
	}
	return byID
}

// MissingParent returns the message id that m's placeholder stands for, or "".
func (m *Message) MissingParent() string {
	if m.ParentStored || m.Parent == None || len(m.Claims.Parents) == 0 {
		return ""
	}
	return m.Claims.Parents[0]
}
