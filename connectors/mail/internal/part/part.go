// Package part is the tolerant layer over go-message. It cuts a mail into MIME
// parts and decodes them, and where go-message would stop at a fault it keeps
// whatever can still be read. Nothing here returns an error.
package part

import (
	"bytes"
	"cmp"
	"strings"

	"github.com/emersion/go-message"
)

// A Part is a whole message or one entity within it.
type Part struct {
	// Header's values are unfolded but not decoded.
	Header message.Header
	// Type is the lower-case media type, without parameters.
	Type   string
	Params map[string]string
	// Body is still transfer-encoded, and shares the memory given to Parse.
	Body []byte
	// Clipped says that some of the header was over a limit.
	Clipped bool
}

// Parse reads a message, which may begin with a byte order mark or an mbox
// "From " line.
func Parse(raw []byte) *Part {
	if bytes.IndexByte(raw, '\n') < 0 { // classic Mac OS line ends
		raw = bytes.ReplaceAll(raw, []byte("\r"), []byte("\n"))
	}
	raw = bytes.TrimLeft(bytes.TrimPrefix(raw, []byte("\uFEFF")), " \t\r\n")
	line, rest := cutLine(raw)
	if bytes.HasPrefix(bytes.TrimLeft(line, ">"), []byte("From ")) && fieldName(line) == nil && fieldName(rest) != nil {
		raw = rest
	}
	return parse(raw, "text/plain")
}

func parse(raw []byte, defaultType string) *Part {
	p := new(Part)
	p.Header, p.Body, p.Clipped = readHeader(raw)
	if !p.Header.Has("Content-Type") {
		p.Type = defaultType
		return p
	}
	var err error
	if p.Type, p.Params, err = p.Header.ContentType(); err != nil {
		p.Type, p.Params = parseParams(p.Header.Get("Content-Type"))
	}
	if !strings.Contains(p.Type, "/") {
		p.Type = defaultType
	}
	return p
}

// Attached reports whether the sender marked the part as an attachment.
func (p *Part) Attached() bool {
	return firstToken(p.Header.Get("Content-Disposition")) == "attachment"
}

// Filename returns the part's file name, if it has one. Bytes that declare no
// charset of their own are read in charset.
func (p *Part) Filename(charset string) string {
	return cmp.Or(
		textParam(p.Header.Get("Content-Disposition"), "filename", charset),
		textParam(p.Header.Get("Content-Type"), "name", charset),
	)
}

// Children returns up to limit parts of a multipart. It is not whole if there
// were more, or if the closing boundary is missing.
func (p *Part) Children(limit int) (children []*Part, whole bool) {
	defaultType := "text/plain"
	if p.Type == "multipart/digest" {
		defaultType = "message/rfc822"
	}
	bodies, whole := split(p.Body, p.Params["boundary"], limit)
	if len(bodies) == 0 {
		// The boundary is wrong or missing, or the multipart was itself encoded.
		body := p.Content()
		bodies, whole = split(body, firstBoundary(body), limit)
	}
	for _, body := range bodies {
		children = append(children, parse(body, defaultType))
	}
	return children, whole
}

// split returns the stretches of body that follow an opening delimiter. It reads
// on past a closing one, since some mailers nest parts under a single boundary.
func split(body []byte, boundary string, limit int) (parts [][]byte, closed bool) {
	if boundary == "" {
		return nil, false
	}
	delimiter := []byte("--" + boundary)
	start := -1 // of the open part
	for rest := body; len(rest) > 0; {
		at := len(body) - len(rest)
		var line []byte
		line, rest = cutLine(rest)
		tail, ok := bytes.CutPrefix(line, delimiter)
		if tail = bytes.TrimSpace(tail); !ok || len(tail) > 0 && string(tail) != "--" {
			continue
		}
		if start >= 0 {
			parts = append(parts, trimLineEnd(body[start:at]))
		}
		start, closed = len(body)-len(rest), len(tail) > 0
		if closed {
			start = -1
		} else if len(parts) >= limit {
			return parts, false
		}
	}
	if start >= 0 && start < len(body) {
		parts = append(parts, body[start:])
	}
	return parts, closed
}

// firstBoundary returns the boundary of the first line that looks like a
// delimiter and has a MIME header below it.
func firstBoundary(body []byte) string {
	for len(body) > 0 {
		var line []byte
		line, body = cutLine(body)
		if boundary, ok := bytes.CutPrefix(line, []byte("--")); ok && hasPrefixFold(body, "content-") {
			return string(bytes.TrimSpace(boundary))
		}
	}
	return ""
}

// cutLine returns the first line without its line end, and what follows.
func cutLine(b []byte) (line, rest []byte) {
	i := bytes.IndexByte(b, '\n')
	if i < 0 {
		return trimLineEnd(b), nil
	}
	return trimLineEnd(b[:i]), b[i+1:]
}

func trimLineEnd(b []byte) []byte {
	if len(b) > 0 && b[len(b)-1] == '\n' {
		b = b[:len(b)-1]
	}
	for len(b) > 0 && b[len(b)-1] == '\r' {
		b = b[:len(b)-1]
	}
	return b
}

func hasPrefixFold(b []byte, prefix string) bool {
	return len(b) >= len(prefix) && strings.EqualFold(string(b[:len(prefix)]), prefix)
}
