package agentmail

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"mime"
	"regexp"
	"slices"
	"strings"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/connectors/mail"
)

// read rebuilds the raw mail and parses it with package mail, so that it gets
// the same ids, people and own text as it would by IMAP.
func (m *message) read() connectors.Message {
	read, _ := mail.Read(m.rfc5322(), m.Timestamp.Time) // It cannot fail on a mail with a Message-ID.
	read.Sighting = m.sighting()
	read.Authentication = []string{m.authentication(read.From.Address)} // Those among m.Headers may be the sender's own.
	read.Verdict = cmp.Or(read.Verdict, m.Armor.verdict())
	if m.Thread != "" {
		read.ProviderThread = "agentmail:" + m.Inbox + "/" + m.Thread
	}
	for i, a := range m.listedIn(read.Attachments) {
		read.Attachments[i].Size = a.Size
		if a.content == nil {
			read.Attachments[i].Checksum = "" // It is that of the empty part which stands in for the file.
		}
	}
	for _, a := range m.Attachments {
		// The text of an attached mail is missing here, so a raw copy from another source should replace this one.
		read.Partial = read.Partial || strings.HasPrefix(a.mediaType(), "message/")
	}
	read.Partial = read.Partial || m.damaged
	return read
}

// listedIn returns AgentMail's description of each attachment that was read.
// The reader has left out those that are only signatures.
func (m *message) listedIn(read []connectors.Attachment) (listed []attachment) {
	for _, a := range m.Attachments {
		if len(listed) < len(read) && read[len(listed)].Type == a.mediaType() {
			listed = append(listed, a)
		}
	}
	return listed
}

// rfc5322 is the mail, with those attachments empty that were not downloaded.
func (m *message) rfc5322() []byte {
	var b bytes.Buffer
	boundary := fmt.Sprintf("%.12x", sha256.Sum256([]byte(m.Text+m.HTML))) // No body holds its own hash.
	fmt.Fprintf(&b, "Content-Type: multipart/mixed; boundary=m%s\n", boundary)
	m.writeHeader(&b)
	fmt.Fprintf(&b, "\n--m%s\nContent-Type: multipart/alternative; boundary=a%[1]s\n\n", boundary)
	fmt.Fprintf(&b, "--a%s\nContent-Type: text/plain; charset=utf-8\n\n%s\n", boundary, m.Text)
	fmt.Fprintf(&b, "--a%s\nContent-Type: text/html; charset=utf-8\n\n%s\n", boundary, m.HTML)
	fmt.Fprintf(&b, "--a%s--\n", boundary)
	for _, a := range m.Attachments {
		disposition := mime.FormatMediaType("attachment", map[string]string{"filename": a.Name})
		fmt.Fprintf(&b, "--m%s\nContent-Type: %s\nContent-Disposition: %s\n", boundary, a.contentType(), disposition)
		fmt.Fprintf(&b, "Content-Transfer-Encoding: base64\n\n%s\n", base64.StdEncoding.EncodeToString(a.content))
	}
	fmt.Fprintf(&b, "--m%s--\n", boundary)
	return b.Bytes()
}

var (
	fieldName = regexp.MustCompile(`^[a-z0-9-]{1,76}$`)
	oneLine   = strings.NewReplacer("\r", " ", "\n", " ")
)

// writeHeader writes AgentMail's parsed fields, and then the other fields of the original
// header, such as List-Id and Auto-Submitted.
func (m *message) writeHeader(b *bytes.Buffer) {
	written := map[string]bool{}
	write := func(name string, values ...string) {
		if value := strings.Join(values, ", "); value != "" && !written[name] {
			written[name] = true
			fmt.Fprintf(b, "%s: %s\n", name, oneLine.Replace(value))
		}
	}
	write("message-id", "<"+strings.Trim(m.ID, "<>")+">")
	write("from", m.From...)
	write("from", m.OldFrom...)
	write("to", m.To...)
	write("cc", m.Cc...)
	write("bcc", m.Bcc...)
	write("reply-to", m.ReplyTo...)
	write("subject", m.Subject)
	write("in-reply-to", m.InReplyTo...)
	write("references", m.References...)
	for _, key := range slices.Sorted(maps.Keys(m.Headers)) {
		if name := strings.ToLower(key); fieldName.MatchString(name) && !strings.HasPrefix(name, "content-") {
			write(name, m.Headers[key]...)
		}
	}
}

// contentType is mediaType with the charset, if there is one.
func (a attachment) contentType() string {
	_, params, _ := mime.ParseMediaType(a.Type)
	maps.DeleteFunc(params, func(name, _ string) bool { return name != "charset" })
	return mime.FormatMediaType(a.mediaType(), params)
}

func (a attachment) mediaType() string {
	mediaType, _, _ := mime.ParseMediaType(a.Type)
	if !strings.Contains(mediaType, "/") || strings.HasPrefix(mediaType, "multipart/") {
		mediaType = ""
	}
	return cmp.Or(mediaType, "application/octet-stream")
}
