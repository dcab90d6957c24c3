package mail

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/skein/skein/connectors/mail/internal/part"
)

func numbered(format string, n int) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, format, i)
	}
	return b.String()
}

func TestLimitsKeepTheStart(t *testing.T) {
	for name, raw := range map[string]string{
		"text":        "Subject: a\n\nStart" + strings.Repeat("é", maxText/2),
		"parts":       multipart("mixed", slices.Repeat([]string{"\nStart"}, maxParts+1)...),
		"depth":       multipart("mixed", "\nStart", strings.Repeat("Content-Type: message/rfc822\n\n", maxDepth+1)+"End"),
		"header size": "X-Long: " + strings.Repeat("a", part.MaxHeaderSize) + "\nSubject: a\n\nStart",
		"field count": "Subject: a\n" + numbered("X-%d: a\n", part.MaxHeaderFields) + "\nStart",
	} {
		m := read(t, raw)
		if !m.Partial || !strings.HasPrefix(m.Text, "Start") || len(m.Text) > maxText || !utf8.ValidString(m.Text) {
			t.Errorf("%s: partial %v, %d bytes of text that start %.20q", name, m.Partial, len(m.Text), m.Text)
		}
	}
}

func TestListsAreCapped(t *testing.T) {
	m := read(t, "To: "+numbered("a%d@x,", maxRecipients+1)+"\nReferences: "+numbered("<%d@x>", 500)+"\n\nHi")
	equal(t, "recipients", len(m.To), maxRecipients)
	equal(t, "references", len(m.References), maxReferences)
	equal(t, "first and nearest", []string{m.References[0], m.References[1], m.References[maxReferences-1]}, []string{"0@x", "401@x", "499@x"})
}

// hostile returns mails of about size bytes, each a run of something that makes
// a careless parser search ahead again and again.
func hostile(size int) map[string]string {
	mails := map[string]string{}
	add := func(before string, units ...string) {
		for _, unit := range units {
			mails[fmt.Sprintf("%.16q %q", before, unit)] = before + strings.Repeat(unit, size/len(unit)) + "?=)\n\nHi"
		}
	}
	for _, name := range []string{"To", "References", "Subject", "Content-Type"} {
		add("From: a@x\n"+name+": a/b;n=", "(", "<", `"\`, ";", ":", "=?", "=?a?q?", "=?a?q?b?=", "a=", "<a> ", "(()", "from ", "\n a")
	}
	add(htmlPart, "<b>", "<b></i>", "<blockquote>a", "<a href=http://a>b", "<", "&", "<!--")
	add("Subject: Re: a\n\n", "\n", ">\na\n", "--\n", "---\n", "From: a\n", "On 5 Mar 2024, a@x wrote:\n    b\nc\n", "http://", nextPart)
	add("", "Content-Type: message/rfc822\nContent-Transfer-Encoding: quoted-printable\n\n", "Content-Type: multipart/a; boundary=b\n\n--b\n")
	return mails
}

// BenchmarkHostile shows a quadratic path as a fall in bytes per second.
func BenchmarkHostile(b *testing.B) {
	mails := hostile(part.MaxHeaderSize - 100)
	for _, name := range slices.Sorted(maps.Keys(mails)) {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(mails[name])))
			for b.Loop() {
				read(b, mails[name])
			}
		})
	}
}
