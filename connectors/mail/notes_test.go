package mail

import (
	"slices"
	"strings"
	"testing"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/connectors/mail/internal/part"
)

func TestBytesThatDoNotDecodeGetANote(t *testing.T) {
	const (
		undeclared = "declares no charset and is not UTF-8; some characters are lost"
		utf7       = "is in UTF-7, which is not decoded; some characters are garbled"
	)
	in := func(label, text string) string { return "Content-Type: text/plain; charset=" + label + "\n\n" + text }
	for name, c := range map[string]struct{ raw, want string }{
		"undeclared 8-bit":    {"Subject: a\n\ncaf\xe9", "the text " + undeclared},
		"undeclared ISO 2022": {"Subject: a\n\n\x1b$B$3$s\x1b(B", "the text " + undeclared},
		"UTF-7":               {in("unicode-1-1-UTF-7", "caf+AOk-"), "the text " + utf7},
		"ISO-2022-KR":         {in("iso-2022-kr", "\x1b$)C\x0e0!\x0f"), "the text is in a variant of ISO 2022, which is not decoded; some characters are garbled"},
		"unknown":             {in("obey-me", "caf\xe9"), "the text declares an unknown charset and is not UTF-8; some characters are lost"},
		"not what it says":    {in("UTF8", "caf\xe9"), "the text has bytes that are not valid in its charset, utf-8; some characters are lost"},
		"broken Japanese":     {in("sjis", "\x82"), "the text has bytes that are not valid in its charset, shift_jis; some characters are lost"},
		"not ASCII":           {in("US-ASCII", "café"), "the text is declared as ASCII but has other bytes; they were read as Windows-1252, which may be wrong"},
		"subject":             {"Subject: =?utf-7?q?caf+AOk-?=\n\nHi", "the subject " + utf7},
		"name":                {"From: Zo\xeb <zoe@x>\n\nHi", "a name in From " + undeclared},
		"file name":           {"Content-Type: image/png; name=caf\xe9.png\n\nPNG", "an attachment's name " + undeclared},
		"file":                {multipart("mixed", "\nHi", in("utf-7; name=a.txt", "caf+AOk-")), "an attachment " + utf7},
		"forwarded":           {multipart("mixed", "\nHi", "Content-Type: message/rfc822\n\nSubject: a\n\ncaf\xe9"), "the text " + undeclared},

		"undeclared UTF-8":      {"Subject: Zoë\n\ncafé \uFFFD \x1b[0m", ""},
		"declared":              {in("iso-8859-1", "caf\xe9"), ""},
		"a written U+FFFD":      {in("utf-8", "caf\uFFFD"), ""},
		"ASCII in UTF-7":        {in("utf-7", "cafe"), ""},
		"UTF-8 in an unknown":   {in("x-unknown", "café + tea"), ""},
		"a byte order mark":     {"Subject: a\nContent-Transfer-Encoding: base64\n\n/v8ASABp", ""},
		"an unused alternative": {multipart("alternative", "\ncaf\xe9", "Content-Type: text/html\n\nThe café is open on Sundays."), ""},
	} {
		equal(t, name, strings.Join(read(t, c.raw).Notes, "|"), c.want)
	}
}

func TestEachLimitLeavesANote(t *testing.T) {
	for want, raw := range map[string]string{
		noteText:     "Subject: a\n\nStart" + strings.Repeat("é", maxText/2),
		noteParts:    multipart("mixed", slices.Repeat([]string{"\nStart"}, maxParts+1)...),
		noteDepth:    multipart("mixed", "\nStart", strings.Repeat("Content-Type: message/rfc822\n\n", maxDepth+1)+"End"),
		noteHeader:   "Subject: a\n" + numbered("X-%d: a\n", part.MaxHeaderFields) + "\nStart",
		noteSubject:  "Subject: " + strings.Repeat("a", maxLine+1) + "\n\nStart",
		noteLabels:   "Subject: a\nX-Gmail-Labels: " + numbered("l%d,", maxLabels+1) + "\n\nStart",
		noteUnclosed: "Content-Type: multipart/mixed; boundary=b\n\n--b\n\nStart",
	} {
		equal(t, "notes", read(t, raw).Notes, []string{want})
	}
}

func TestAMailTo5000KeepsThemAll(t *testing.T) {
	equal(t, "recipients", len(read(t, "To: "+numbered("a%d@x,", 5000)+"\n\nHi").To), 5000)
	if n := len(read(t, "To: "+numbered("a%d@x,", 2*connectors.MaxRecipients)+"\n\nHi").To); n <= connectors.MaxRecipients {
		t.Errorf("with %d recipients, the sink cannot tell that some are left out", n)
	}
}
