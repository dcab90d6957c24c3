package files

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/connectors/internal/jsonmessage"
	"github.com/skein/skein/connectors/mail"
)

func TestJSONLineFields(t *testing.T) {
	type addresses = []connectors.Address
	const export = `{"type":"message","message_id":"a","kind":"chat","restore":{}}`
	for line, want := range map[string]connectors.Message{
		`{"message_id":"<a@x>","text":"Yes.\r\n\r\n> Coming?","date":"2024-03-05","subject":"Re: Fair",
		"from":"Ada <ada@example.com>","to":"ben@example.com, cleo@example.com","cc":[{"name":"Dev"}],
		"bcc":{"address":"eve@example.com"},"in_reply_to":"<p@x>","references":"<o@x> <p@x>","labels":"Inbox",
		"attachments":[{"name":"a.pdf","type":"application/pdf","size":"8"},"b.txt"],"bulk":true,"other":[1]}`: {
			Kind: connectors.Email, ID: "a@x", Text: "Yes.\n\n> Coming?", OwnText: "Yes.", Subject: "Re: Fair",
			Date: time.Date(2024, 3, 5, 0, 0, 0, 0, time.UTC),
			From: connectors.Address{Name: "Ada", Address: "ada@example.com"},
			To:   addresses{{Address: "ben@example.com"}, {Address: "cleo@example.com"}},
			Cc:   addresses{{Name: "Dev"}}, Bcc: addresses{{Address: "eve@example.com"}},
			InReplyTo: "p@x", References: []string{"o@x", "p@x"}, Bulk: true,
			Attachments: []connectors.Attachment{{Name: "a.pdf", Type: "application/pdf", Size: 8}, {Name: "b.txt"}},
			Sighting:    connectors.Sighting{Labels: []string{"Inbox"}},
		},
		`{"message_id":12345678901234567890,"text":"> hi","kind":"Chat","from":"Park, Ada","in_reply_to":7.0,
		"references":[6,7],"conversation":"general","date":null,"to":[null]}`: {
			Kind: connectors.Chat, ID: "12345678901234567890", Text: "> hi", From: connectors.Address{Name: "Park, Ada"},
			InReplyTo: "7", References: []string{"6", "7"}, Conversation: "general",
		},
		`{"message_id":"a","text":"one two","own_text":"one"}`: {Kind: connectors.Email, ID: "a", Text: "one two", OwnText: "one"},
		export: {Kind: connectors.Chat, ID: "a", Export: []byte(export)},
	} {
		got, err := jsonmessage.Parse([]byte(line))
		must(t, err)
		want.Editable = true
		want.Reader = mail.Version
		equal(t, line, got, want)
	}
}

func TestBadJSONLineIsAReject(t *testing.T) {
	const start = `{"message_id":"a","text":"b",`
	for line, want := range map[string]string{
		`exported on Monday`:              `not JSON (invalid character 'e' looking for beginning of value)`,
		`{"message_id":"a","te`:           `not JSON (unexpected end of JSON input)`,
		`null`:                            `not a JSON object`,
		`[1]`:                             `not a JSON object`,
		`{"text":"b"}`:                    `no "message_id"`,
		`{"message_id":"<>","text":"b"}`:  `no "message_id"`,
		`{"message_id":"a"}`:              `no "text"`,
		`{"message_id":"a","text":["b"]}`: `"text" is ["b"]`,
		`{"type":"memory"}`:               `"type" is "memory"`,
		start + `"kind":"fax"}`:           `"kind" is "fax"`,
		start + `"bulk":"maybe"}`:         `"bulk" is "maybe"`,
		start + `"from":true}`:            `"from" is true`,
		start + `"date":"01/02/2024"}`:    `"date" "01/02/2024" is ambiguous`,
		start + "\"subject\":\"\xe9\"}":   `not UTF-8`,
	} {
		path := writeFile(t, line+"\n"+jsonl("a")+"\n"+line)
		r := read(t, path)
		equal(t, "ids", r.ids(), []string{"a"})
		equal(t, line, r.rejects(filepath.Dir(path)), []string{"file:1: " + want, "file:4: " + want})
	}
}

func TestJSONLinesAsPeopleSaveThem(t *testing.T) {
	plain := jsonl("a", "é")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	must(t, err)
	for name, content := range map[string]string{
		"joined files with marks": "\ufeff" + jsonl("a") + "\ufeff" + jsonl("é"),
		"UTF-16":                  utf16,
		"CRLF and empty lines":    "\r\n" + strings.ReplaceAll(plain, "\n", "\r\n \r\n"),
		"no last line end":        strings.TrimSpace(plain),
		"long lines":              strings.ReplaceAll(plain, "About", strings.Repeat("word ", bufferSize)),
	} {
		r := read(t, writeFile(t, content))
		equal(t, name, append(r.ids(), r.rejects("")...), []string{"a", "é"})
	}
}

func TestOversizedJSONLineIsAReject(t *testing.T) {
	text := strings.Repeat("x", jsonmessage.MaxSize)
	path := writeFile(t, jsonl("a")+
		`{"message_id":"long","text":"`+text+`"}`+"\n"+
		`{"type":"message","message_id":"typed","text":"`+text+`"}`+"\n"+
		`{"message_id":"subject","text":"","subject":"`+text[:3<<20]+`"}`+"\n"+
		`{"message_id":"list","text":"","attachments":[`+strings.Repeat("{},", 10_000)+`{}]}`+"\n"+
		`{"message_id":"string","text":"","references":"`+strings.Repeat("<a> ", 10_001)+`"}`+"\n"+
		`{"type":"message","message_id":"exported","text":"`+text+`","restore":{"format":1}}`+"\n"+
		jsonl("b"))
	r := read(t, path)
	equal(t, "ids", r.ids(), []string{"a", "exported", "b"})
	equal(t, "rejects", r.rejects(filepath.Dir(path)), []string{
		"file:2: the JSON is larger than 32 MiB",
		"file:3: the JSON is larger than 32 MiB",
		`file:4: "subject" is larger than 2 MiB`,
		`file:5: "attachments" has more than 10000 entries`,
		`file:6: "references" has more than 10000 entries`,
	})
}
