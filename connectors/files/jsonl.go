package files

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"
	"unicode/utf8"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/connectors/mail"
)

// isJSONLines looks past a few lines, so that a bad first one is only a reject.
// Indented JSON has no line that starts with both a brace and a key.
func isJSONLines(head []byte) bool {
	const patience = 5
	if jsonArray.Match(head) {
		return false
	}
	tried := 0
	for line := range bytes.Lines(bytes.TrimLeft(head, whitespace)) {
		if line[0] == '{' && jsonObject.Match(line) {
			return true
		}
		if !isEmptyLine(line) {
			if tried++; tried == patience {
				break
			}
		}
	}
	return false
}

func splitJSONLines(in *input) iter.Seq[item] {
	return func(yield func(item) bool) {
		var g gatherer
		for line := 1; ; line++ {
			part, err := in.ReadSlice('\n')
			err = g.finishLine(in.Reader, part, err)
			it := item{place: in.place, line: line, parse: parseJSONLine}
			if it.raw, it.err = g.take(); err != nil && !errors.Is(err, io.EOF) {
				it = in.damage(err, line)
			}
			// Joining files leaves their byte order marks in the middle.
			it.raw = bytes.Trim(it.raw, whitespace+"\ufeff")
			if (len(it.raw) > 0 || it.err != nil) && !yield(it) || err != nil {
				return
			}
		}
	}
}

// A jsonLine is a message as people write it by hand, or as Skein exports it.
// Its fields are decoded one by one, so that an error can name its field.
type jsonLine struct {
	fields map[string]json.RawMessage
	err    error // the first
}

// get decodes a field into v, if the line has it.
func (l *jsonLine) get(name string, v any, want string) {
	if l.has(name) && json.Unmarshal(l.fields[name], v) != nil {
		l.fail("%q is %s; write %s", name, excerpt(l.fields[name]), want)
	}
}

func (l *jsonLine) fail(format string, args ...any) {
	l.err = cmp.Or(l.err, fmt.Errorf(format, args...))
}

func excerpt(raw json.RawMessage) string {
	const most = 60
	if utf8.RuneCount(raw) > most {
		return fmt.Sprintf("%.*s…", most, raw)
	}
	return string(raw)
}

func parseJSONLine(raw []byte) (connectors.Message, error) {
	if !utf8.Valid(raw) {
		return connectors.Message{}, errors.New("not UTF-8; save the file as UTF-8")
	}
	var l jsonLine
	err := json.Unmarshal(raw, &l.fields)
	if _, ok := errors.AsType[*json.SyntaxError](err); ok {
		return connectors.Message{}, fmt.Errorf("not JSON (%w); write one object a line", err)
	}
	if l.fields == nil {
		return connectors.Message{}, errors.New("not a JSON object; write one object a line")
	}
	if typ := l.text("type"); typ != "" && typ != "message" {
		return connectors.Message{}, fmt.Errorf(`"type" is %s; only "message" lines are imported`, excerpt(l.fields["type"]))
	}
	m := l.message()
	if l.has("restore") {
		m.Export = raw
	} else if !l.has("text") {
		l.fail(`no "text"; add the message's words`)
	}
	return m, l.err
}

func (l *jsonLine) message() connectors.Message {
	m := connectors.Message{
		ID:           bareID(l.text("message_id")),
		Kind:         l.kind(),
		Editable:     true,
		Date:         l.date(),
		From:         l.sender(),
		To:           l.addresses("to"),
		Cc:           l.addresses("cc"),
		Bcc:          l.addresses("bcc"),
		Subject:      l.text("subject"),
		Text:         lineEnds.Replace(l.text("text")),
		OwnText:      lineEnds.Replace(l.text("own_text")),
		Attachments:  l.attachments(),
		InReplyTo:    bareID(l.text("in_reply_to")),
		References:   l.references(),
		Conversation: l.text("conversation"),
		Bulk:         l.flag("bulk"),
		Reader:       mail.Version,
		Sighting:     connectors.Sighting{Labels: addLabels(nil, l.texts("labels")...)},
	}
	if m.ID == "" {
		l.fail(`no "message_id"; give each message an id of its own`)
	}
	if m.Kind == connectors.Email && !l.has("own_text") {
		m.OwnText = mail.OwnText(m.Text)
	}
	return m
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func bareID(id string) string {
	id = strings.TrimSpace(id)
	if strings.HasPrefix(id, "<") && strings.HasSuffix(id, ">") {
		return strings.TrimSpace(id[1 : len(id)-1])
	}
	return id
}
