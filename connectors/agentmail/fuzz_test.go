package agentmail

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/skein/skein/connectors/internal/checkpoint"
	"github.com/skein/skein/connectors/internal/valid"
)

func FuzzReceive(f *testing.F) {
	const ids = `"inbox_id":"bot@example.com","message_id":"<a@x>",`
	f.Add([]byte(`{"event_type":"message.received","message":{` + ids + `"timestamp":"2026-01-05T09:00:00Z","from":"Ada <ada@x>","to":["b@x"],"labels":["received"],
		"text":"a","html":"<p>a","headers":{"List-Id":"<l.x>"},"attachments":[{"filename":"a.txt","content_type":"text/plain; charset=utf-8","size":1}]}}`))
	f.Add([]byte(`{"event_type":"message.received","message":{` + ids + `"created_at":"2026-01-05T09:00:00+01:00","body_url":"https://example.com/a","subject":7}}`))
	f.Add([]byte(`{"event_type":"message.received","message":{` + ids + `"labels":"spam","agent_armor":{"status":"pending"}}}`))
	f.Add([]byte(`{"event_type":"message.sent","send":{` + ids + `"thread_id":"t"}}`))
	c, err := New(Options{Collection: "{inbox}"})
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		e, _ := c.Receive("", body)
		if err := valid.Batch(e.Batch); err != nil {
			t.Error(err)
		}
		for _, m := range e.Batch.Messages {
			if slices.ContainsFunc(m.Sighting.Labels, isWithheldLabel) || m.Sighting.Place != e.Batch.Stream.Collection {
				t.Errorf("%+v goes to %q", m.Sighting, e.Batch.Stream.Collection)
			}
		}
		for _, item := range e.Fetch {
			var hinted message
			if item.Hint != "" && (json.Unmarshal([]byte(item.Hint), &hinted) != nil || hinted.ID != item.ProviderID || hinted.BodyURL == "") {
				t.Errorf("the hint of %+v leads nowhere", item)
			}
		}
	})
}

// A sender's words are put into a mail that is then parsed, and must stay in their fields.
func FuzzRebuiltMail(f *testing.F) {
	f.Add("a\r\nFrom: eve@x\n\nb", "Message-ID", "text/plain; name=\"a\nb\"")
	f.Add("--m\nContent-Type: a/b\n\n", "content-type", "multipart/mixed; boundary=m")
	f.Fuzz(func(t *testing.T, text, field, mediaType string) {
		m := message{
			ID: "<a@x>", From: list{"ada@x"}, To: list{"ben@x"}, Subject: text, body: body{Text: "Start\n" + text},
			Headers: map[string]list{field: {text}}, Attachments: []attachment{{Name: text, Type: mediaType}},
		}
		got := m.read()
		if got.ID != "a@x" || len(got.To) != 1 || got.To[0].Address != "ben@x" || got.From.Address != "ada@x" || !strings.HasPrefix(got.Text, "Start") {
			t.Errorf("got %+v", got)
		}
	})
}

func FuzzCursor(f *testing.F) {
	f.Add(`{"newest":"2026-01-05T09:00:00Z","backfill":{"token":"a"},"feed":{"done":"e1"},"new":["<a@x>"],"step":3}`)
	f.Fuzz(func(t *testing.T, saved string) {
		// An idle sync compares cursors as text.
		var c, again cursor
		if json.Unmarshal([]byte(saved), &c) != nil {
			return
		}
		once := checkpoint.JSON(c)
		if json.Valid([]byte(once)) && (json.Unmarshal([]byte(once), &again) != nil || checkpoint.JSON(again) != once) {
			t.Errorf("%s changes when it is saved again", once)
		}
	})
}
