// Package sniff tells mail from other text by its first lines.
package sniff

import (
	"bytes"
	"slices"
	"strings"
)

// mailFields tell a mail's header from other text of the form "Name: value".
var mailFields = []string{
	"from", "to", "cc", "subject", "date", "message-id", "in-reply-to", "references", "sender", "reply-to",
	"received", "return-path", "delivered-to", "mime-version", "content-type", "content-transfer-encoding",
	"dkim-signature", "x-gmail-labels", "x-mozilla-status",
}

// StartsWithHeader reports whether text starts with a header field, and has one
// of mail's own before the first empty line.
func StartsWithHeader(text []byte) bool {
	if _, ok := FieldName(text); !ok {
		return false
	}
	for line := range bytes.Lines(text) {
		if IsEmptyLine(line) {
			break
		}
		if name, ok := FieldName(line); ok && slices.Contains(mailFields, strings.ToLower(name)) {
			return true
		}
	}
	return false
}

// FieldName returns the name of the field that starts text. Space before the
// colon is obsolete but valid (RFC 5322, section 4.5).
func FieldName(text []byte) (string, bool) {
	end := bytes.IndexFunc(text, func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune(`:"{`, r) })
	if end <= 0 || !bytes.HasPrefix(bytes.TrimLeft(text[end:], " \t"), []byte(":")) {
		return "", false
	}
	return string(text[:end]), true
}

// IsEmptyLine reports whether line is a line end alone.
func IsEmptyLine(line []byte) bool { return string(line) == "\n" || string(line) == "\r\n" }

// IsFromLine tells "From sender" from the obsolete header field "From : sender".
func IsFromLine(line []byte) bool {
	if !bytes.HasPrefix(line, []byte("From ")) {
		return false
	}
	_, isField := FieldName(line)
	return !isField
}
