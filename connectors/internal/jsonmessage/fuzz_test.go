package jsonmessage

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/skein/skein/connectors/internal/valid"
)

func FuzzParse(f *testing.F) {
	f.Add(`{"message_id":"<a@x>","text":"a\r\n> b","date":"5 Mar 2024 9:00 pm EST","from":"Ada <ada@x>","references":"<b><c>","labels":"x"}`)
	f.Add(`{"message_id":1.0,"kind":"Chat","text":2,"to":[{"email":"b@x"},"@ben"],"attachments":["a",{"size":"n/a"}],"bulk":"1","in_reply_to":3}`)
	f.Add(`{"message_id":"<<a@x>>","text":"Brackets were put around an id that had them."}`)
	f.Add(`{"type":"memory","restore":{"format":1}}`)
	f.Fuzz(func(t *testing.T, line string) {
		m, err := Parse([]byte(line))
		if err != nil && strings.Contains(err.Error(), "\n") {
			t.Errorf("the error has several lines: %q", err)
		}
		if err != nil || m.Export != nil {
			return
		}
		if err := valid.Message(m); err != nil {
			t.Error(err)
		}
		// What was read means the same when it is written out, with its date in UTC.
		m.UTCOffset = 0
		written, err := json.Marshal(map[string]any{
			"message_id": m.ID, "kind": m.Kind, "date": m.Date, "from": m.From, "to": m.To, "cc": m.Cc, "bcc": m.Bcc,
			"subject": m.Subject, "text": m.Text, "own_text": m.OwnText, "attachments": m.Attachments, "in_reply_to": m.InReplyTo,
			"references": m.References, "conversation": m.Conversation, "bulk": m.Bulk, "labels": m.Sighting.Labels,
		})
		if again, _ := Parse(written); err == nil && !cmp.Equal(m, again) {
			t.Errorf("when written out:\n%s", cmp.Diff(m, again))
		}
	})
}
