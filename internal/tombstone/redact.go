package tombstone

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/skein/skein/internal/analysis"
	"github.com/skein/skein/internal/model"
)

const (
	// Anyone may happen on six words of another's. What stands in a message's own text is
	// taken for a quote only from this many words on, or from half as many in a whole line.
	leastOwnWords = 12
	// leastMemoryWords keeps a forgotten line of one word from emptying a memory's key.
	leastMemoryWords = 3
)

// A lookup knows forgotten hashes.
type lookup interface {
	// words also says whether they were from a message's own text.
	words(hash) (found, own bool)
	person(hash) bool
}

// A redactor takes forgotten words out of texts.
type redactor struct {
	lookup
	lengths []int
}

// Redact takes the forgotten words and people out of m, and reports whether there were
// any. It replaces m's slices and maps, and changes none.
func (s *Set) Redact(m *model.Message) bool { return redactor{s.finder(m.Date), s.lengths}.message(m) }

// RedactMemory takes the forgotten words out of a memory's text.
func (s *Set) RedactMemory(text string) string {
	return redactor{s.finder(time.Time{}), s.lengths}.text(text, leastMemoryWords, func(line) bool { return false })
}

func (r redactor) message(m *model.Message) bool {
	was, isOwn := *m, ownLines(m)
	if m.Text = r.text(m.Text, 1, isOwn); was.OwnText == was.Text {
		m.OwnText = m.Text
	} else {
		m.OwnText = r.text(m.OwnText, 1, isOwn)
	}
	m.Subject = r.subject(m.Subject, !isFresh(m) || m.Text != was.Text)
	m.Conversation = r.text(m.Conversation, 1, allOwn) // A direct chat is named after the other person.
	r.attachments(m)
	for _, list := range []*[]model.Address{&m.To, &m.Cc, &m.Bcc} {
		*list = slices.DeleteFunc(slices.Clone(*list), func(a model.Address) bool { return r.person(handleHash(m.Handle(a))) })
	}
	return m.Text != was.Text || m.OwnText != was.OwnText || m.Subject != was.Subject || m.Conversation != was.Conversation ||
		!slices.Equal(m.Attachments, was.Attachments) || len(m.Everyone()) != len(was.Everyone())
}

// isFresh reports whether m is neither a reply nor a forward.
func isFresh(m *model.Message) bool {
	marks := strings.TrimSuffix(m.Subject, analysis.Topic(m.Subject))
	return len(m.Claims.Parents)+len(m.Claims.Ancestors) == 0 && !strings.ContainsAny(marks, ":：")
}

// A forward's own text includes what it forwards, which begins with the sender and another header.
var forwardedHeaders = regexp.MustCompile(`(?m)^[ *]*\pL+ ?[:：].*@.*\n[ *]*\pL+ ?[:：]`)

// ownLines returns the test for the lines that m's sender wrote.
func ownLines(m *model.Message) func(line) bool {
	written := m.OwnText
	if !isFresh(m) && strings.Contains(written, "@") {
		if at := forwardedHeaders.FindStringIndex(written); at != nil {
			written = written[:at[0]]
		}
	}
	isOwn := analysis.LineOf(written)
	return func(l line) bool { return !l.quoted && isOwn(l.text) }
}

func allOwn(line) bool { return true }

var formerSubject = regexp.MustCompile(`(?i)[(\[]was:?\s`)

// subject redacts a subject, and the former one that it may name.
func (r redactor) subject(subject string, borrowed bool) string {
	subject = r.topic(subject, borrowed)
	if at := formerSubject.FindStringIndex(subject); at != nil {
		subject = r.topic(subject[:at[0]], borrowed) + subject[at[0]:at[1]] + r.topic(subject[at[1]:], true)
	}
	return r.text(subject, 1, allOwn)
}

// topic replaces a forgotten subject behind its reply marks, if it was borrowed. It looks
// either way, which tells a mason that the subject is someone else's too.
func (r redactor) topic(subject string, borrowed bool) string {
	if r.isTopic(subject) && borrowed {
		return strings.TrimSuffix(subject, analysis.Topic(subject)) + placeholder
	}
	return subject
}

func (r redactor) isTopic(subject string) bool {
	found, _ := r.words(topicHash(subject))
	return found
}

func (r redactor) attachments(m *model.Message) {
	files := m.Attached
	m.Attachments, m.Attached = slices.Clone(m.Attachments), nil
	for i, a := range m.Attachments {
		file := files[a.Digest]
		if found, _ := r.words(fileHash(a)); found {
			file, m.Attachments[i].Name, m.Attachments[i].Note = "", placeholder, "forgotten"
		}
		m.Attachments[i].Digest = m.Attach(r.text(file, 1, allOwn))
	}
}
