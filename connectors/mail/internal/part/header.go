package part

import (
	"bufio"
	"bytes"
	"slices"
	"sync"

	"github.com/emersion/go-message"
	"github.com/emersion/go-message/textproto"
)

// Limits on the header of one part. A field that would pass them is left out.
const (
	MaxHeaderSize   = 1 << 20
	MaxHeaderFields = 1000
)

const (
	// maxStrayLines is how many lines in a row may lack a field name before they
	// are taken for a body whose blank line is missing.
	maxStrayLines = 5
	// maxFieldName keeps a long line with a colon in it from passing for a field.
	maxFieldName = 100
)

// A scratch holds the buffers for reading one header.
type scratch struct {
	mended bytes.Buffer
	reader bufio.Reader
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// readHeader hands go-message a mended copy of the header that starts raw.
func readHeader(raw []byte) (h message.Header, body []byte, clipped bool) {
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)
	s.mended.Reset()

	body = raw
	for count := 0; ; {
		name := fieldName(body)
		if name == nil {
			break
		}
		var field []byte
		field, body = cutField(body)
		switch {
		case isTransit(name):
		case s.mended.Len()+len(field) > MaxHeaderSize, count >= MaxHeaderFields:
			clipped = true
		default:
			count++
			unfold(&s.mended, field)
		}
	}
	if line, rest := cutLine(body); len(line) == 0 {
		body = rest
	}

	s.reader.Reset(&s.mended)
	h.Header, _ = textproto.ReadHeader(&s.reader) // every line is now well formed
	return h, body, clipped
}

// fieldName returns the name of the field that starts b, or nil.
func fieldName(b []byte) []byte {
	b = b[:min(len(b), maxFieldName)]
	n := 0
	for n < len(b) && b[n] > ' ' && b[n] <= '~' && b[n] != ':' {
		n++
	}
	rest := b[n:]
	for len(rest) > 0 && isBlank(rest[0]) {
		rest = rest[1:]
	}
	if n == 0 || len(rest) == 0 || rest[0] != ':' || bytes.HasPrefix(rest, []byte("://")) {
		return nil
	}
	return b[:n]
}

// cutField returns the field that starts b. Lines that lost their indent belong
// to it too, provided that another field follows them.
func cutField(b []byte) (field, rest []byte) {
	_, rest = cutLine(b)
	for next, strays := rest, 0; strays <= maxStrayLines; {
		if fieldName(next) != nil {
			rest = next
			break
		}
		var line []byte
		line, next = cutLine(next)
		if len(line) == 0 {
			break
		}
		if strays > 0 || !isBlank(line[0]) {
			strays++
		} else if rest = next; len(bytes.TrimSpace(line)) == 0 && fieldName(next) == nil && !startsBlank(next) {
			break // the header's blank line has spaces in it
		}
	}
	return b[:len(b)-len(rest)], rest
}

func unfold(dst *bytes.Buffer, field []byte) {
	for line := range bytes.Lines(field) {
		dst.Write(bytes.TrimSpace(line))
		dst.WriteByte(' ')
	}
	dst.WriteByte('\n')
}

// transitPrefixes name the signatures and filter verdicts that relays add. They
// are most of a modern header, and Skein reads none but the verdictFields.
var transitPrefixes = []string{
	"arc-", "authentication-results", "dkim-", "received-spf",
	"x-forefront-", "x-gm-message-", "x-google-", "x-microsoft-", "x-ms-", "x-spam",
}

var verdictFields = []string{"authentication-results", "x-spam", "x-spam-flag", "x-spam-status"}

func isTransit(name []byte) bool {
	for _, prefix := range transitPrefixes {
		if name[0]|0x20 == prefix[0] && hasPrefixFold(name, prefix) {
			return !slices.ContainsFunc(verdictFields, func(field string) bool { return len(name) == len(field) && hasPrefixFold(name, field) })
		}
	}
	return false
}

func isBlank(c byte) bool { return c == ' ' || c == '\t' }

func startsBlank(b []byte) bool { return len(b) > 0 && isBlank(b[0]) }
