package agentmailtest

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// A Message is a mail in an inbox.
type Message struct {
	Inbox string `json:"inbox_id"`
	// ID has its angle brackets.
	ID string `json:"message_id"`
	// Thread, Labels and Timestamp are made up by Add where they are missing.
	Thread    string    `json:"thread_id"`
	Labels    []string  `json:"labels"`
	Timestamp time.Time `json:"timestamp"`

	From        string            `json:"from"`
	To          []string          `json:"to"`
	Cc          []string          `json:"cc,omitempty"`
	ReplyTo     []string          `json:"reply_to,omitempty"`
	Subject     string            `json:"subject,omitempty"`
	Text        string            `json:"text,omitempty"`
	HTML        string            `json:"html,omitempty"`
	InReplyTo   string            `json:"in_reply_to,omitempty"`
	References  []string          `json:"references,omitempty"`
	Headers     map[string]string `json:"headers,omitempty"`
	Attachments []Attachment      `json:"attachments,omitempty"`
	Armor       *Armor            `json:"agent_armor,omitempty"`

	// Raw is the mail as it was sent. If it is empty, one is made of the ID, From, Subject and Text.
	Raw string `json:"-"`

	// Checks are made up by Add for received mail, unless it is Unchecked, as is
	// mail from before AgentMail kept its results.
	Checks    map[string]string `json:"authentication_results,omitzero"`
	Unchecked bool              `json:"-"`
	// ChecksNotInEvents leaves the results out of the mail's events.
	ChecksNotInEvents bool `json:"-"`
}

// An Attachment is a file of a mail.
type Attachment struct {
	// ID is made up by Add.
	ID   string `json:"attachment_id"`
	Name string `json:"filename,omitempty"`
	Type string `json:"content_type,omitempty"`
	Size int64  `json:"size"`
	// Content is served behind a link alone. If it is nil, the file is not found.
	Content []byte `json:"-"`
}

// An Armor is the state of a scan by Agent Armor.
type Armor struct {
	Status   string         `json:"status"`
	Verdict  string         `json:"verdict,omitempty"`
	Override map[string]any `json:"manual_override,omitempty"`
}

type stored struct {
	Message
	Preview string    `json:"preview,omitempty"`
	Size    int       `json:"size"`
	Created time.Time `json:"created_at"`
	Updated time.Time `json:"updated_at"`
	BodyURL string    `json:"body_url,omitempty"`
}

func (m *stored) withoutBody() *stored {
	item := *m
	item.Text = ""
	item.HTML = ""
	return &item
}

// listed is the mail as lists show it.
func (m *stored) listed() *stored {
	item := m.withoutBody()
	item.Checks = nil
	return item
}

func (m *stored) hasAny(labels []string) bool {
	return slices.ContainsFunc(m.Labels, func(label string) bool { return slices.Contains(labels, label) })
}

type inbox struct {
	ID      string    `json:"inbox_id"`
	Email   string    `json:"email"`
	Pod     string    `json:"pod_id"`
	Created time.Time `json:"created_at"`

	messages map[string]*stored
	events   []labelEvent
}

type labelEvent struct {
	ID      string    `json:"event_id"`
	Type    string    `json:"event_type"`
	Inbox   string    `json:"inbox_id"`
	Message string    `json:"message_id"`
	Label   string    `json:"label"`
	At      time.Time `json:"event_at"`
}

// AddInbox makes an empty inbox.
func (s *Server) AddInbox(id, pod string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.addInbox(id, pod)
}

func (s *Server) addInbox(id, pod string) *inbox {
	s.inboxes = slices.Insert(s.inboxes, 0, &inbox{ID: id, Email: id, Pod: pod, Created: s.tick(), messages: map[string]*stored{}})
	return s.inboxes[0]
}

func (s *Server) inbox(id string) *inbox {
	if i := slices.IndexFunc(s.inboxes, func(i *inbox) bool { return i.ID == id }); i >= 0 {
		return s.inboxes[i]
	}
	return nil
}

// Add delivers a mail, and tells the WebSockets. An inbox that does not exist is
// made in the pod "default". The methods that name a mail panic if it was not added.
func (s *Server) Add(m Message) {
	const previewLength = 20
	s.mu.Lock()
	defer s.mu.Unlock()
	in := s.inbox(m.Inbox)
	if in == nil {
		in = s.addInbox(m.Inbox, "default")
	}
	now := s.tick()
	m.Thread = cmp.Or(m.Thread, fmt.Sprint("thread_", len(in.messages)))
	m.Timestamp = cmp.Or(m.Timestamp, now)
	m.Labels = slices.Clone(m.Labels)
	if m.Labels == nil {
		m.Labels = []string{"received", "unread"}
	}
	if m.Checks == nil && !m.Unchecked && !slices.Contains(m.Labels, "sent") {
		m.Checks = map[string]string{"spf": "pass", "dkim": "pass", "dmarc": "pass"}
	}
	m.Attachments = slices.Clone(m.Attachments)
	for i := range m.Attachments {
		m.Attachments[i].ID = fmt.Sprint("att_", i)
	}
	added := &stored{
		Message: m, Preview: fmt.Sprintf("%.*s", previewLength, m.Text), Size: len(m.Text) + len(m.HTML),
		Created: now, Updated: now,
	}
	in.messages[m.ID] = added
	for _, label := range m.Labels {
		s.log("label.added", added, label)
	}
	s.announce(in, added)
}

// Label adds a label to a mail.
func (s *Server) Label(inbox, id, label string) {
	s.edit(inbox, id, func(m *stored) {
		m.Labels = append(m.Labels, label)
		s.log("label.added", m, label)
	})
}

// Unlabel takes a label off a mail.
func (s *Server) Unlabel(inbox, id, label string) {
	s.edit(inbox, id, func(m *stored) {
		m.Labels = slices.DeleteFunc(m.Labels, func(l string) bool { return l == label })
		s.log("label.removed", m, label)
	})
}

// Scan sets the state of a mail's scan. That changes no label, and so logs no event.
func (s *Server) Scan(inbox, id string, armor Armor) {
	s.edit(inbox, id, func(m *stored) { m.Armor = &armor })
}

// Delete removes a mail without a trace.
func (s *Server) Delete(inbox, id string) {
	s.edit(inbox, id, func(*stored) { delete(s.inbox(inbox).messages, id) })
}

// DropEvents empties an inbox's feed, as if its events had expired.
func (s *Server) DropEvents(inbox string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.inbox(inbox).events = nil
}

func (s *Server) edit(inbox, id string, change func(*stored)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	m := s.inbox(inbox).messages[id]
	m.Updated = s.tick()
	change(m)
}

func (s *Server) log(eventType string, m *stored, label string) {
	in := s.inbox(m.Inbox)
	in.events = append(in.events, labelEvent{s.eventID(), eventType, m.Inbox, m.ID, label, m.Updated})
}

func (s *Server) eventID() string {
	s.events++
	return fmt.Sprintf("evt_%09d", s.events)
}

// tick returns the time, later at each call.
func (s *Server) tick() time.Time {
	s.clock = s.clock.Add(time.Microsecond)
	if now := time.Now().UTC().Truncate(time.Microsecond); now.After(s.clock) {
		s.clock = now
	}
	return s.clock
}
