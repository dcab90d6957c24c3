// Package push reads the bodies of the generic webhook, through which any
// program can hand Skein a mail or messages in JSON.
package push

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/connectors/internal/jsonmessage"
	"github.com/skein/skein/connectors/internal/sniff"
	"github.com/skein/skein/connectors/mail"
)

const (
	place      = "webhook"
	whitespace = " \t\r\n"
)

var errNeither = errors.New(`the body is neither mail nor JSON; send one RFC 5322 mail, or objects with "message_id" and "text"`)

// A Receiver takes one raw RFC 5322 mail, or Skein's JSON as an object, an array
// of objects or JSON Lines.
type Receiver struct{}

// Receive implements [connectors.Receiver]. It goes by the content, since senders
// often leave the type at their tool's default. One bad message fails the whole
// body, so that its sender learns of it.
func (Receiver) Receive(_ string, body []byte) (connectors.Event, error) {
	messages, err := read(body)
	if err != nil || len(messages) == 0 {
		return connectors.Event{}, err
	}
	for i := range messages {
		messages[i].Sighting.Place = place
	}
	return connectors.Event{Batch: connectors.Batch{Live: true, Messages: messages}}, nil
}

func read(body []byte) ([]connectors.Message, error) {
	body, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), body)
	if err != nil {
		return nil, errNeither
	}
	text := bytes.TrimLeft(body, whitespace)
	if bytes.HasPrefix(text, []byte("{")) || bytes.HasPrefix(text, []byte("[")) {
		return readJSON(body)
	}
	if sniff.IsFromLine(text) { // added by mail servers that pipe to a command
		_, text, _ = bytes.Cut(text, []byte("\n"))
	}
	if !sniff.StartsWithHeader(text) {
		return nil, errNeither
	}
	m, err := mail.Read(text, time.Time{})
	if err != nil {
		return nil, err
	}
	return []connectors.Message{m}, nil
}

func readJSON(body []byte) ([]connectors.Message, error) {
	values, err := splitJSON(body)
	if err != nil {
		return nil, err
	}
	messages := make([]connectors.Message, len(values))
	for i, value := range values {
		messages[i], err = readObject(value)
		if err != nil {
			return nil, fmt.Errorf("message %d: %w", i+1, err)
		}
	}
	return messages, nil
}

// splitJSON returns the values in body, with an array's elements in its place.
func splitJSON(body []byte) ([]json.RawMessage, error) {
	var values []json.RawMessage
	decoder := json.NewDecoder(bytes.NewReader(body))
	for {
		var value json.RawMessage
		err := decoder.Decode(&value)
		if errors.Is(err, io.EOF) {
			return values, nil
		}
		if err != nil {
			line := nextLine(body, decoder.InputOffset())
			return nil, fmt.Errorf("bad JSON from line %d (%w); send an object, an array or JSON Lines", line, err)
		}
		if value[0] != '[' {
			values = append(values, value)
			continue
		}
		var elements []json.RawMessage
		if err := json.Unmarshal(value, &elements); err != nil {
			return nil, err
		}
		values = append(values, elements...)
	}
}

// nextLine returns the number of the line on which the text after offset starts.
func nextLine(body []byte, offset int64) int {
	start := len(body) - len(bytes.TrimLeft(body[offset:], whitespace))
	return 1 + bytes.Count(body[:start], []byte("\n"))
}

func readObject(value json.RawMessage) (connectors.Message, error) {
	if value[0] != '{' {
		return connectors.Message{}, errors.New(`not an object; write {"message_id": …, "text": …}`)
	}
	m, err := jsonmessage.Parse(value)
	if m.Export != nil { // This is the more useful error, also for a line that has others.
		return connectors.Message{}, errors.New(`"restore" marks a line of an export; read it with skein import`)
	}
	return m, err
}
