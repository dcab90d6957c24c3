package sink

import (
	"fmt"
	"slices"
	"strings"

	"github.com/skein/skein/connectors"
)

const (
	maxLine        = 64 << 10 // bytes of a subject, name or address
	maxAttachments = 5000
)

// withinLimits returns m without what exceeds a limit, and with a note for each limit that it
// exceeded. The limits apply to every connector. Nothing that m points to is changed.
func withinLimits(m connectors.Message) connectors.Message {
	var l limiter
	textNote := fmt.Sprintf("the text is cut at %d MiB", connectors.MaxText>>20)
	m.Text = l.cut(m.Text, connectors.MaxText, textNote)
	m.OwnText = l.cut(m.OwnText, connectors.MaxText, textNote)
	m.Subject = l.line(m.Subject)
	m.Conversation = l.line(m.Conversation)
	m.From = l.address(m.From)
	m.To = l.recipients("To", m.To)
	m.Cc = l.recipients("Cc", m.Cc)
	m.Bcc = l.recipients("Bcc", m.Bcc)
	m.ReplyTo = l.recipients("Reply-To", m.ReplyTo)
	m.Attachments = l.attachments(m.Attachments)
	m.Notes = slices.Concat(m.Notes, l.notes)
	return m
}

// A limiter collects the notes on what it has cut. They may repeat.
type limiter struct{ notes []string }

var lineNote = fmt.Sprintf("a subject, name or address is cut at %d KiB", maxLine>>10)

func (l *limiter) cut(text string, most int, note string) string {
	if len(text) <= most {
		return text
	}
	l.notes = append(l.notes, note)
	return strings.ToValidUTF8(text[:most], "")
}

func (l *limiter) line(text string) string { return l.cut(text, maxLine, lineNote) }

func (l *limiter) address(a connectors.Address) connectors.Address {
	a.Address = l.line(a.Address)
	a.Name = l.line(a.Name)
	return a
}

func (l *limiter) recipients(field string, all []connectors.Address) (kept []connectors.Address) {
	if len(all) > connectors.MaxRecipients {
		l.notes = append(l.notes, fmt.Sprintf("only the first %d recipients in %s are kept", connectors.MaxRecipients, field))
		all = all[:connectors.MaxRecipients]
	}
	for _, a := range all {
		kept = append(kept, l.address(a))
	}
	return kept
}

func (l *limiter) attachments(all []connectors.Attachment) (kept []connectors.Attachment) {
	if len(all) > maxAttachments {
		l.notes = append(l.notes, fmt.Sprintf("only the first %d attachments are kept", maxAttachments))
		all = all[:maxAttachments]
	}
	for _, a := range all {
		a.Name = l.line(a.Name)
		kept = append(kept, a)
	}
	return kept
}
