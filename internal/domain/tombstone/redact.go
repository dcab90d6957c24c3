package tombstone

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/base/parallel"
	"github.com/skein/skein/internal/text/analysis"
)

// A Passage is some words of a message or a memory, and where they stand.
type Passage struct {
	In   string `json:"in" enum:"text,subject,attachment,sender,recipient,conversation"`
	Text string `json:"text"`
}

// A ParentFinder returns the stored message that another answers, or nil.
type ParentFinder func(context.Context, *model.Message) (*model.Message, error)

// Redact takes the forgotten words out of the messages that point at them, and returns what
// each has lost. It replaces their slices and maps, and changes none. parentOf may be nil.
func (s *Set) Redact(ctx context.Context, messages []*model.Message, parentOf ParentFinder) ([][]Passage, error) {
	traces, err := s.trace(ctx, messages, parentOf)
	if err != nil {
		return nil, err
	}
	finders := make([]*quoteFinder, len(messages))
	for i, t := range traces {
		if len(t.found) == 0 {
			continue
		}
		if finders[i], err = s.finderFor(ctx, t.found); err != nil {
			return nil, err
		}
	}
	lost := make([][]Passage, len(messages))
	parallel.Each(ctx, len(messages), func(i int) {
		e := &editor{Message: messages[i]}
		if f := finders[i]; f != nil {
			e.redactQuotes(f)
			// Anyone can send a thread's missing mail, so a subject must also show that it is borrowed.
			isBorrowed := analysis.HasReplyMark(e.Subject) || formerSubject.MatchString(e.Subject)
			if traces[i].direct && isBorrowed || len(e.lost) > 0 {
				e.redactSubject(f.has)
			}
		}
		if mentions := s.get(mentionKey(e.Message)).Mentions; len(mentions) > 0 {
			e.redactMentions(mentions.has, maxPhraseWords)
		}
		if s.HasFormat1() {
			s.format1.dropRecipients(e)
		}
		lost[i] = e.lost
	})
	return lost, nil
}

// An editor takes words out of a message, and notes them.
type editor struct {
	*model.Message
	lost []Passage
	// context is how many words on either side of a passage are noted with it.
	context int
}

// apply returns t without its struck words.
func (e *editor) apply(in string, t *text) string {
	for _, passage := range t.struckPassages(e.context) {
		e.lost = append(e.lost, Passage{In: in, Text: passage})
	}
	return t.redacted()
}

// editText strikes words in the text and the own text. The text has all that the own text has,
// so only its passages are noted, unless they are in the own text alone.
func (e *editor) editText(inText, inOwnText *text) {
	noted := len(e.lost)
	e.Text = e.apply("text", inText)
	if len(e.lost) > noted {
		e.OwnText = inOwnText.redacted()
	} else {
		e.OwnText = e.apply("text", inOwnText)
	}
}

// editFiles empties the attachments that are gone, and strikes words in the others.
func (e *editor) editFiles(gone func(model.Attachment) bool, strike func(source string) *text) {
	files := e.Attached
	e.Attached = nil
	e.Attachments = slices.Clone(e.Attachments)
	for i, a := range e.Attachments {
		if a.Name != placeholder && gone(a) {
			e.lost = append(e.lost, Passage{In: "attachment", Text: a.Name})
			e.Attachments[i] = model.Attachment{Name: placeholder, Type: a.Type, Size: a.Size, Note: "forgotten"}
			continue
		}
		e.Attachments[i].Digest = e.Attach(e.apply("attachment", strike(files[a.Digest])))
	}
}

// redactQuotes edits only the earlier mail in the message, never what its sender wrote.
func (e *editor) redactQuotes(f *quoteFinder) {
	written := writtenBy(e.Message)
	// A reply that attaches the same file may have had it first. A forward passes it on.
	isForward := e.Kind == model.Email && written != e.OwnText
	inText := f.strike(e.Text, written)
	inOwnText := f.strike(e.OwnText, written)
	f.strikeAgain(inOwnText)
	e.editText(inText, inOwnText)

	f.named = true // A file may be the sender's own, whatever it looks like.
	e.editFiles(
		func(a model.Attachment) bool {
			isMail := strings.HasPrefix(a.Type, "message/") && hasTopic(strings.TrimSuffix(a.Name, path.Ext(a.Name)), f.has)
			return isMail || isForward && f.has(fileHash(a))
		},
		func(source string) *text { return f.strike(source, "") })
}

var formerSubject = regexp.MustCompile(`(?i)[(\[]was:?\s`)

// redactSubject replaces a forgotten subject behind its reply marks, also in "New (was: Old)".
func (e *editor) redactSubject(has func(hash) bool) {
	redact := func(subject string) string {
		if !hasTopic(subject, has) {
			return subject
		}
		topic := analysis.Topic(subject)
		e.lost = append(e.lost, Passage{In: "subject", Text: topic})
		return strings.TrimSuffix(subject, topic) + placeholder
	}
	e.Subject = redact(e.Subject)
	if at := formerSubject.FindStringIndex(e.Subject); at != nil {
		e.Subject = redact(e.Subject[:at[0]]) + e.Subject[at[0]:at[1]] + redact(e.Subject[at[1]:])
	}
}

func hasTopic(subject string, has func(hash) bool) bool {
	return slices.ContainsFunc(topicHashes(subject), has)
}

// IsRedacted reports whether m has a placeholder anywhere.
func IsRedacted(m *model.Message) bool {
	texts := []string{m.Subject, m.Conversation, m.Text, m.OwnText}
	for _, a := range m.Attachments {
		texts = append(texts, a.Name, m.Attached[a.Digest])
	}
	return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, placeholder) })
}
