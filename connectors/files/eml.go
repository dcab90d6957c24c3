package files

import (
	"bytes"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/connectors/mail"
)

// mailFields tell a mail's header from other text of the form "Name: value".
var mailFields = []string{
	"from", "to", "cc", "subject", "date", "message-id", "in-reply-to", "references", "sender", "reply-to",
	"received", "return-path", "delivered-to", "mime-version", "content-type", "content-transfer-encoding",
	"dkim-signature", "x-gmail-labels", "x-mozilla-status",
}

func isEml(head []byte) bool { return startsWithHeader(bytes.TrimLeft(head, whitespace)) }

// startsWithHeader reports whether text starts with a header field, and has one
// of mail's own before the first empty line.
func startsWithHeader(text []byte) bool {
	if _, ok := fieldName(text); !ok {
		return false
	}
	for line := range bytes.Lines(text) {
		if isEmptyLine(line) {
			break
		}
		if name, ok := fieldName(line); ok && slices.Contains(mailFields, strings.ToLower(name)) {
			return true
		}
	}
	return false
}

// fieldName returns the name of the field that starts text. Space before the
// colon is obsolete but valid (RFC 5322, section 4.5).
func fieldName(text []byte) (string, bool) {
	end := bytes.IndexFunc(text, func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune(`:"{`, r) })
	if end <= 0 || !bytes.HasPrefix(bytes.TrimLeft(text[end:], " \t"), []byte(":")) {
		return "", false
	}
	return string(text[:end]), true
}

func isEmptyLine(line []byte) bool { return string(line) == "\n" || string(line) == "\r\n" }

func splitEml(in *input) iter.Seq[item] {
	return in.whole(func(raw []byte) (connectors.Message, error) {
		return mail.Read(bytes.TrimLeft(raw, whitespace), time.Time{})
	})
}
