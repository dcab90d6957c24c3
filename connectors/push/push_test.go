package push_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/connectors/push"
)

const (
	eml = "From: Ada <ada@example.com>\r\nMessage-ID: <a@x>\r\nSubject: Lease\r\n\r\nSigned.\r\n"
	a   = `{"message_id":"<a@x>","text":"Signed.","from":"Ada <ada@example.com>","date":"2024-03-25T09:00:00Z"}`
	b   = `{"message_id":2,"kind":"chat","text":"Thanks."}`
)

var receiver connectors.Receiver = push.Receiver{}

func TestBodies(t *testing.T) {
	one := []string{"email a@x Signed."}
	both := []string{"email a@x Signed.", "chat 2 Thanks."}
	for body, want := range map[string][]string{
		eml:                one,
		"\ufeff\r\n" + eml: one,
		"From ada@example.com Tue Mar  5 09:00:00 2024\n" + eml: one,
		a: one,
		"\ufeff" + strings.ReplaceAll(a, `,"`, ",\r\n  \""): one,
		"[\n " + a + ",\n " + b + "\n]\n":                   both,
		a + "\r\n\r\n" + b + "\r\n":                         both,
		"[]":                                                nil,
	} {
		event, err := receiver.Receive("application/x-www-form-urlencoded", []byte(body))
		if err != nil || event.Batch.Live != (want != nil) {
			t.Errorf("Receive(%q): live is %v, error is %v", body, event.Batch.Live, err)
		}
		var got []string
		for _, m := range event.Batch.Messages {
			got = append(got, string(m.Kind)+" "+m.ID+" "+strings.TrimSpace(m.Text))
			if isMail := strings.HasSuffix(body, eml); m.Sighting.Place != "webhook" || m.Editable == isMail {
				t.Errorf("Receive(%q): place is %q, editable is %v", body, m.Sighting.Place, m.Editable)
			}
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("Receive(%q) (-want +got):\n%s", body, diff)
		}
	}
}

func TestBadBodyGivesNothing(t *testing.T) {
	for _, tt := range []struct{ body, want string }{
		{"", "the body is neither"},
		{"text=hello&id=1", "the body is neither"},
		{"Note: call Ada\n\nSoon.", "the body is neither"},
		{"\x1f\x8b\x08\x00", "the body is neither"},
		{a + "\n\n" + b[:20], "bad JSON from line 3 (unexpected EOF)"},
		{"\n" + a + " and more", "bad JSON from line 2 (invalid character 'a'"},
		{"[" + a + ",]", "bad JSON from line 1"},
		{strings.Repeat("[", 1<<20), "bad JSON from line 1"},
		{"[" + a + ",null]", "message 2: not an object"},
		{"[[" + a + "]]", "message 1: not an object"},
		{a + `{"message_id":"c"}`, `message 2: no "text"`},
		{`{"text":"c"}`, `message 1: no "message_id"`},
		{`{"message_id":"c","text":[` + "\n1]}", `message 1: "text" is [1]`},
		{`{"message_id":"c","text":"` + "\xe9\"}", "message 1: not UTF-8"},
		{`{"message_id":"c","text":"d","restore":{}}`, `message 1: "restore" marks a line of an export`},
	} {
		event, err := receiver.Receive("application/json", []byte(tt.body))
		if err == nil || !strings.HasPrefix(err.Error(), tt.want) || !strings.Contains(err.Error(), "; ") || strings.Contains(err.Error(), "\n") {
			t.Errorf("Receive(%.60q) = %v, want one line with %q and a fix", tt.body, err, tt.want)
		}
		if len(event.Batch.Messages) > 0 {
			t.Errorf("Receive(%.60q) gave messages beside its error", tt.body)
		}
	}
}

func BenchmarkReceive(b *testing.B) {
	text := strings.Repeat("The lease for the second floor is signed. ", 50)
	for name, body := range map[string]string{"mail": eml, "json": a} {
		raw := []byte(strings.Replace(body, "Signed.", text, 1))
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := receiver.Receive("", raw); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
