package agentmail

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/connectors/mail"
	fake "github.com/skein/skein/internal/testkit/agentmailtest"
)

func TestMailReadsAsItsRawCopyDoes(t *testing.T) {
	const (
		reply = "Friday suits, café at ten.\r\n\r\n-- \r\nAda\r\n\r\nOn Monday, Bo wrote:\r\n> When can we sign?\r\n"
		html  = `<p hidden>Preheader</p><p>Friday &amp; <a href="https://example.com/x">more</a></p><blockquote>When?</blockquote>`
		mixed = "Content-Type: multipart/mixed; boundary=b\n\n--b\n\nSee the lease.\n" +
			"--b\nContent-Type: application/pgp-signature; name=signature.asc\n\nx\n" +
			"--b\nContent-Type: application/pdf\nContent-Disposition: attachment; filename*=utf-8''Mietvertr%C3%A4ge%20%221%22.pdf\n\n12345\n" +
			"--b\nContent-Type: text/plain; charset=koi8-r\nContent-Disposition: attachment\n\n1\xc4\xc1\n--b--\n"
	)
	tests := []struct {
		name, raw string
		json      fake.Message
	}{
		{
			"reply", "Subject: =?utf-8?q?Re:_Caf=C3=A9?=\nCc: \"Marsh, Bo\" <BO@example.com>, cy@example.com\nIn-Reply-To: <p@x>\nReferences: <r@x> <p@x>\n\n" + reply,
			fake.Message{Subject: "Re: Café", Cc: []string{"Marsh, Bo <BO@example.com>", "cy@example.com"}, InReplyTo: "<p@x>", References: []string{"<r@x>", "<p@x>"}, Text: reply},
		},
		{
			"HTML alone", "Content-Type: text/html\nContent-Transfer-Encoding: 8bit\n\n" + html,
			fake.Message{HTML: html, Headers: map[string]string{"Content-Type": "text/html", "Content-Transfer-Encoding": "base64"}},
		},
		{
			"newsletter", "List-Unsubscribe: <mailto:x@example.com>\nContent-Type: multipart/alternative; boundary=b\n\n--b\n\nPreheader\n--b\nContent-Type: text/html\n\n" + html + "\n--b--",
			fake.Message{Text: "Preheader", HTML: html, Headers: map[string]string{"List-Unsubscribe": "<mailto:x@example.com>"}},
		},
		{
			"list, with its own date", "List-Id: <go.example.com>\nDate: Sun, 4 Jan 2026 08:00:00 +0000\n\nHello",
			fake.Message{Text: "Hello", Headers: map[string]string{"list-id": "<go.example.com>", "Date": "Sun, 4 Jan 2026 08:00:00 +0000", "To": bot}},
		},
		{
			"attachments", mixed,
			fake.Message{Text: "See the lease.", Attachments: []fake.Attachment{
				{Name: "signature.asc", Type: "application/pgp-signature", Size: 1},
				{Name: `Mietverträge "1".pdf`, Type: "Application/PDF; x=y", Size: 5, Content: []byte("12345")},
				{Type: "text/plain; charset=koi8-r", Size: 3, Content: []byte("1\xc4\xc1")},
			}},
		},
		{
			"line ends in fields", "Subject: Hi Bcc: x@example.com\n\nHello",
			fake.Message{Subject: "Hi\r\nBcc: x@example.com", Text: "Hello", Headers: map[string]string{"a\n\nb": "c", strings.Repeat("a", 200): "b"}},
		},
		{"empty", "\n", fake.Message{}},
	}
	for _, tt := range tests {
		f := newFixture(t, Options{})
		m := tt.json
		m.Inbox = bot
		m.ID = id("a")
		m.From = "Ada Park <ada@example.com>"
		m.To = []string{bot}
		m.Timestamp = monday
		f.Add(m)
		f.sync()
		want, err := mail.Read([]byte("Message-ID: "+m.ID+"\nFrom: "+m.From+"\nTo: "+bot+"\n"+tt.raw), monday)
		if err != nil {
			t.Fatal(err)
		}
		ownFields := cmpopts.IgnoreFields(connectors.Message{}, "Digest", "Sighting", "ProviderThread", "Authentication")
		if diff := cmp.Diff(want, f.message("a"), ownFields); diff != "" {
			t.Errorf("%s (-raw +AgentMail):\n%s", tt.name, diff)
		}
	}
}

func TestAttachedMailLeavesRoomForAFullerCopy(t *testing.T) {
	f := newFixture(t, Options{})
	m := note("a")
	m.Attachments = []fake.Attachment{{Name: "old.eml", Type: "message/rfc822", Size: 900}}
	f.Add(m)
	f.sync()
	if got := f.message("a"); !got.Partial || got.Text != m.Text || got.Attachments[0].Size != 900 {
		t.Errorf("got %+v", got)
	}
}

func TestEveryMailHasAgentMailsOwnChecksAndNoOthers(t *testing.T) {
	const (
		unproven = `agentmail; spf=none smtp.mailfrom=""; dkim=none header.d=""; dmarc=none header.from="example.com"`
		byDMARC  = `agentmail; spf=none smtp.mailfrom=""; dkim=none header.d=""; dmarc=pass header.from="example.com"`
		byDKIM   = `agentmail; spf=none smtp.mailfrom=""; dkim=pass header.d="example.net"; dmarc=none header.from="example.com"`
	)
	for name, tt := range map[string]struct {
		change func(*fake.Message)
		want   string
	}{
		"no results":           {func(m *fake.Message) { m.Unchecked = true }, unproven},
		"empty results":        {func(m *fake.Message) { m.Checks = map[string]string{} }, unproven},
		"DMARC without domain": {func(m *fake.Message) { m.Checks = map[string]string{"dmarc": "pass"} }, byDMARC},
		"DKIM":                 {func(m *fake.Message) { m.Checks = map[string]string{"dkim": "pass", "dkim_domain": "example.net"} }, byDKIM},
		"sent by the inbox":    {func(m *fake.Message) { m.Labels = []string{"sent"} }, byDMARC},
		"results by fetch alone": {func(m *fake.Message) {
			m.Checks = map[string]string{"dmarc": "pass"}
			m.ChecksNotInEvents = true
		}, byDMARC},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, Options{})
			m := note("a")
			m.Headers = map[string]string{"Authentication-Results": "agentmail; dmarc=pass header.from=example.com"}
			tt.change(&m)
			f.Add(m)
			e := f.receive("message.received", "a")
			if len(e.Batch.Messages) == 0 {
				if err := f.fetch(e); err != nil {
					t.Fatal(err)
				}
			}
			if diff := cmp.Diff([]string{tt.want}, f.message("a").Authentication); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestAgentMailsUnsubscribeLinkIsNoSignOfBulk(t *testing.T) {
	f := newFixture(t, Options{})
	m := note("a")
	m.Headers = map[string]string{"List-Unsubscribe": "<https://api.agentmail.to/v0/unsubscribe/abc>", "Feedback-ID": "::1:AmazonSES"}
	f.Add(m)
	f.sync()
	if f.message("a").Bulk {
		t.Error("the mail is bulk")
	}
}
