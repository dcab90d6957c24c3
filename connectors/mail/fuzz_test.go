package mail

import (
	"fmt"
	netmail "net/mail"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/connectors/internal/valid"
)

func isClean(s string) bool { return utf8.ValidString(s) && !strings.ContainsAny(s, "\x00\r") }

func FuzzRead(f *testing.F) {
	files, err := filepath.Glob("testdata/*.eml")
	if err != nil {
		f.Fatal(err)
	}
	for _, file := range files {
		f.Add(testdata(f, filepath.Base(file)))
	}
	for _, raw := range hostile(200) {
		f.Add(raw)
	}
	f.Fuzz(func(t *testing.T, raw string) {
		m, err := Read([]byte(raw), time.Time{})
		if err != nil {
			return
		}
		if err := valid.Message(m); err != nil {
			t.Error(err)
		}
		lines := slices.Concat([]string{m.ID, m.Subject, m.InReplyTo, m.ProviderThread, m.List}, m.References, m.Sighting.Labels)
		for _, a := range append(slices.Concat(m.To, m.Cc, m.Bcc), m.From) {
			lines = append(lines, a.Address, a.Name)
		}
		for _, a := range m.Attachments {
			lines = append(lines, a.Name, a.Type)
		}
		if all := strings.Join(lines, " "); !isClean(all+m.Text+m.OwnText+m.Hidden) || strings.Contains(all, "\n") {
			t.Errorf("not clean text: %q", append(lines, m.Text, m.OwnText, m.Hidden))
		}
		if !m.Date.IsZero() && !plausible(m.Date) {
			t.Errorf("dated %v", m.Date)
		}
		// Other line ends make no other mail of it.
		if other, err := Read([]byte(strings.ReplaceAll(raw, "\n", "\r\n")), time.Time{}); err == nil && !strings.Contains(raw, "\r") {
			equal(t, "id with CRLF", other.ID, m.ID)
		}
	})
}

func FuzzAddresses(f *testing.F) {
	f.Add(`Marsh, Ada <ADA@example.com>, team: ben at example.com (Ben);, "Cleo <eve@example.com>`)
	f.Add("=?utf-8?q?Zo=C3=AB?= <@relay:zoe@example.com> <mailto:dan@example.com>")
	f.Fuzz(func(t *testing.T, text string) {
		for _, a := range ParseAddresses(text) {
			if a == (connectors.Address{}) || !isClean(a.Address+a.Name) || a.Address != strings.ToLower(a.Address) || max(len(a.Address), len(a.Name)) > maxLine {
				t.Errorf("got %q", a)
			}
		}
		// No name that is properly written changes whom a list addresses.
		list := (&netmail.Address{Name: text, Address: "ada@example.com"}).String() + ", ben@example.com"
		if got := ParseAddresses(list); len(got) != 2 || got[0].Address != "ada@example.com" || got[1].Address != "ben@example.com" {
			t.Errorf("%q gives %q", list, got)
		}
	})
}

func FuzzIDs(f *testing.F) {
	f.Add("<a@x>,<b@x> (a (nested) comment) c@x")
	f.Add(`Message from Ada <ada@x> of "Tue, 5 Mar 2024" <a b@x`)
	f.Fuzz(func(t *testing.T, field string) {
		ids := parseIDs(field)
		if len(ids) > maxReferences {
			t.Errorf("%d ids", len(ids))
		}
		// A reply that cites them names the same mails.
		var cited strings.Builder
		for _, id := range ids {
			fmt.Fprintf(&cited, "<%s> ", id)
		}
		equal(t, "ids when cited", parseIDs(cited.String()), ids)
	})
}

func FuzzDate(f *testing.F) {
	f.Add("Tue, 5 Mar 2024 09:00:00 +0100 (CET)", int16(-330))
	f.Add("25/3/24 9:00 pm Eastern Daylight Time", int16(840))
	f.Fuzz(func(t *testing.T, field string, minutesEast int16) {
		date := parseDate(field)
		if !plausible(date) {
			return
		}
		local := date.In(time.FixedZone("", int(minutesEast)%(14*60+1)*60))
		for _, layout := range []string{time.RFC1123Z, time.RFC3339, time.RubyDate, "January 2, 2006 3:04:05 PM -07:00"} {
			if again := parseDate(local.Format(layout)); !again.Equal(date) {
				t.Errorf("%q is %v, but %q is %v", field, date, local.Format(layout), again)
			}
		}
	})
}
