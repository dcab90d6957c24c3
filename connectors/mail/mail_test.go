package mail

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/skein/skein/connectors"
)

func read(t testing.TB, raw string) connectors.Message {
	t.Helper()
	m, err := Read([]byte(raw), time.Time{})
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func testdata(t testing.TB, name string) string {
	t.Helper()
	raw, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(raw)
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestAwkwardFiles(t *testing.T) {
	var cases []struct {
		File, Subject, From, Date string
		Attachments               []string
		TextContains              []string `json:"text_contains"`
		TextLacks                 []string `json:"text_lacks"`
		OwnContains               []string `json:"own_text_contains"`
		OwnLacks                  []string `json:"own_text_lacks"`
	}
	if err := json.Unmarshal([]byte(testdata(t, "expected.json")), &cases); err != nil {
		t.Fatal(err)
	}
	for _, c := range cases {
		t.Run(c.File, func(t *testing.T) {
			m := read(t, testdata(t, c.File))
			for _, field := range [][2]string{{m.Subject, c.Subject}, {m.From.Address, c.From}, {m.Date.Format(time.RFC3339), c.Date}} {
				if got, want := field[0], field[1]; want != "" && got != want {
					t.Errorf("got %q, want %q", got, want)
				}
			}
			var names []string
			for _, a := range m.Attachments {
				names = append(names, a.Name)
			}
			equal(t, "attachments", names, c.Attachments)
			holds(t, m.Text, c.TextContains, c.TextLacks)
			holds(t, m.OwnText, c.OwnContains, c.OwnLacks)
		})
	}
}

func holds(t *testing.T, text string, wanted, unwanted []string) {
	t.Helper()
	for _, s := range slices.Concat(wanted, unwanted) {
		if want := slices.Contains(wanted, s); strings.Contains(text, s) != want {
			t.Errorf("holds %q = %v in:\n%s", s, !want, text)
		}
	}
}

//nolint:misspell // Gmail's name for its thread field
func TestReadFillsEveryField(t *testing.T) {
	raw := []byte(strings.ReplaceAll("\uFEFF"+`From 17@xxx Tue Mar 05 09:00:00 +0000 2024
X-GM-THRID: 17
X-Gmail-Labels: =?UTF-8?Q?Inbox,F=C3=A6rger,?=
 =?UTF-8?Q?=22Bills,_paid=22?=
From: Ada Marsh <Ada@Example.com>
To: ben@example.com
To: Cleo <cleo@example.com>
Cc: dev@example.com
Bcc: eve@example.com
Subject: Re: Lease
Date: Tue, 05 Mar 2024 10:00:00 +0100
Message-ID: <3@example.com>
In-Reply-To: <2@example.com>
References: <1@example.com> <2@example.com>
Thread-Index: MDEyMzQ1Njc4OTAxMjM0NTY3ODkwMQ==
List-Id: Tenants <Tenants.example.com>
Content-Type: multipart/mixed; boundary=b

--b

> Is it signed?

It is.
--b
Content-Type: Application/PDF; name=lease.pdf
Content-Transfer-Encoding: base64

MTIz
NDU=
--b--
`, "\n", "\r\n"))
	got, err := Read(raw, time.Time{})
	if err != nil {
		t.Fatal(err)
	}
	if other := read(t, string(raw)+"\n"); got.Digest == "" || got.Digest == other.Digest {
		t.Errorf("digests %q and %q do not tell the bytes apart", got.Digest, other.Digest)
	}
	clear(raw) // the result must not share it
	equal(t, "message", got, connectors.Message{
		Kind: connectors.Email, ID: "3@example.com", Reader: Version, Digest: got.Digest,
		Date: time.Date(2024, 3, 5, 9, 0, 0, 0, time.UTC), UTCOffset: time.Hour,
		From:    connectors.Address{Address: "ada@example.com", Name: "Ada Marsh"},
		To:      []connectors.Address{{Address: "ben@example.com"}, {Address: "cleo@example.com", Name: "Cleo"}},
		Cc:      []connectors.Address{{Address: "dev@example.com"}},
		Bcc:     []connectors.Address{{Address: "eve@example.com"}},
		Subject: "Re: Lease", Text: "> Is it signed?\n\nIt is.", OwnText: "It is.",
		Attachments: []connectors.Attachment{{Name: "lease.pdf", Type: "application/pdf", Size: 5, Content: []byte("12345"), Checksum: connectors.Checksum([]byte("12345"))}},
		InReplyTo:   "2@example.com", References: []string{"1@example.com", "2@example.com"},
		ProviderThread: "gmail:17", ThreadIndex: []byte("0123456789012345678901"),
		List:     "tenants.example.com",
		Sighting: connectors.Sighting{Labels: []string{"Inbox", "Færger", "Bills, paid"}},
	})
}

func TestReadRefusesOnlyNothing(t *testing.T) {
	for _, raw := range []string{"", " \r\n\r\n", "\x89PNG\r\n\x1a\n\x00\x01\xff\xfe"} {
		if m, err := Read([]byte(raw), time.Time{}); err == nil {
			t.Errorf("Read(%q) = %+v, want an error", raw, m)
		}
	}
	equal(t, "text alone", read(t, "Just a note.\n").Text, "Just a note.")
	equal(t, "header alone", read(t, "Subject: Hello").Subject, "Hello")
}

func TestOwnText(t *testing.T) {
	equal(t, "own text", OwnText("Yes\x00 \xff.\r\n\r\n> Shall we?\r\n-- \r\nAda"), "Yes \uFFFD.")
}

func BenchmarkRead(b *testing.B) {
	for _, name := range []string{"inline-replies-between-quotes.eml", "html-only.eml", "forwarded-message-rfc822.eml"} {
		raw := []byte(testdata(b, name))
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(raw)))
			b.ReportAllocs()
			for b.Loop() {
				if _, err := Read(raw, time.Time{}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
