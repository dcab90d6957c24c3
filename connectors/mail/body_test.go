package mail

import (
	"strings"
	"testing"
	"time"

	"github.com/skein/skein/connectors"
)

// multipart builds an entity whose boundary is its subtype.
func multipart(subtype string, parts ...string) string {
	delimiter := "\n--" + subtype
	return "Content-Type: multipart/" + subtype + "; boundary=" + subtype + "\n" +
		delimiter + "\n" + strings.Join(parts, delimiter+"\n") + delimiter + "--\n"
}

const htmlPart = "Content-Type: text/html\n\n"

func TestText(t *testing.T) {
	const base64Part, qpPart = "Content-Transfer-Encoding: base64\n\n", "Content-Transfer-Encoding: Quoted-Printable;\n\n"
	for name, c := range map[string]struct{ raw, want string }{
		"no blank line":          {"Subject: a\nHello there\nhttp://x.org\n", "Hello there\nhttp://x.org"},
		"spaces in blank line":   {"Subject: a\n \nHello\n", "Hello"},
		"unindented fold":        {"Content-Type: text/plain;\ncharset=koi8-r\nTo: a@x\n\n\xc4\xc1", "да"},
		"CR line ends":           {"Subject: a\r\rone\rtwo", "one\ntwo"},
		"bad parameters":         {"Content-Type: text/plain charset = \"koi8-r; charset=x;;\n\n\xc4\xc1", "да"},
		"no-break spaces":        {"Content-Type:\u00a0text/html;\u00a0charset=koi8-r\n\n<b>\xc4\xc1</b>", "да"},
		"charset as a word":      {"Content-Type: text/plain; charset=\"=?utf-8?q?koi8-r?=\"\n\n\xc4\xc1", "да"},
		"boundary like a word":   {"Content-Type: multipart/mixed; boundary=\"=?a?q?b?=\"\n\n--=?a?q?b?=\n\nHi\n--=?a?q?b?=--", "Hi"},
		"undeclared is UTF-8":    {"Subject: a\n\nZoë\x00 \xe9", "Zoë \uFFFD"},
		"unreadable charset":     {"Content-Type: text/plain; charset=iso-2022-kr\n\nHello", "Hello"},
		"byte order mark":        {"Content-Type: text/plain; charset=utf-16\n" + base64Part + "/v8ASABp", "Hi"},
		"charset in HTML":        {htmlPart + "<meta charset='koi8-r'>\xc4\xc1", "да"},
		"broken escapes":         {qpPart + "a=3db = c=Z1 so= \nft=", "a=b = c=Z1 soft"},
		"joined base64":          {base64Part + "b25lIA==dHdv\n", "one two"},
		"base64 digit lost":      {base64Part + "b25lIHR3\nbyB0aHJ\nIGZvdXI=\n", "one two thr four"},
		"footer after base64":    {base64Part + "b25lIA==\n\n-- \nBees list\n", "one \n-- \nBees list"},
		"base64 in name only":    {base64Part + "It was not encoded.\n", "It was not encoded."},
		"flowed quotes":          {"Content-Type: text/plain; format=flowed\n\n> a \n> b \n>> c\nd \n-- \ne", "> a b \n>> c\nd \n-- \ne"},
		"wrong boundary":         {"Content-Type: multipart/mixed; boundary=x\n\n--y\nContent-Type: text/plain\n\nHi\n--y--", "Hi"},
		"no parts":               {"Content-Type: multipart/mixed\n\nHi", "Hi"},
		"boundary as prefix":     {multipart("mixed", "\none\n--mixedup", "\ntwo"), "one\n--mixedup\n\ntwo"},
		"plain wins":             {multipart("alternative", "\nSee *you*", htmlPart+"See <b>you</b>"), "See *you*"},
		"empty plain":            {multipart("alternative", "\n ", htmlPart+"Hi"), "Hi"},
		"placeholder":            {multipart("alternative", "\nYour client cannot show this.", htmlPart+"Pier seven"), "Pier seven"},
		"HTML with its pictures": {multipart("alternative", "\nSee HTML", multipart("related", htmlPart+"Pier seven", "Content-Type: image/png\n\nx")), "Pier seven"},
	} {
		equal(t, name, read(t, c.raw).Text, c.want)
	}
}

func TestSubject(t *testing.T) {
	for value, want := range map[string]string{
		"=?utf-8?q?a?= =?koi8-r*ru?q?=C4=C1?= b =?utf-8?b?Yw?=": "aда b c",
		"a =?utf-8?q?b=0A=00=1Bc":                               "a b c",
		"what =? no ?= word":                                    "what =? no ?= word",
		"=?iso-8859-1?q?Fr\xf6sche?=":                           "Frösche",
		"Zoë\nContent-Type: text/plain; charset=us-ascii":       "Zoë",
	} {
		equal(t, value, read(t, "Subject: "+value+"\n\nHi").Subject, want)
	}
	m := read(t, "Subject: \xc4\xc1\n"+multipart("mixed", "Content-Type: text/plain; charset=koi8-r\n\nHi"))
	equal(t, "charset of the first part", m.Subject, "да")
}

func TestAttachments(t *testing.T) {
	m := read(t, multipart("mixed",
		"\nBody",
		"Content-Type: text/plain; name=my notes.txt\n\nabc",
		"Content-Type: image/png; name=\"=?utf-8?q?Zo=C3=AB.png?=\"\n\nab",
		"Content-Type: text/calendar\nContent-Disposition: inline; filename*=koi8-r'ru'%C4%C1.ics\n\na",
		"Content-Type: application/pgp-signature; name=signature.asc\n\nx",
	))
	equal(t, "attachments", m.Attachments, []connectors.Attachment{
		{Name: "my notes.txt", Type: "text/plain", Size: 3, Content: []byte("abc"), Checksum: connectors.Checksum([]byte("abc"))},
		{Name: "Zoë.png", Type: "image/png", Size: 2, Checksum: connectors.Checksum([]byte("ab"))},
		{Name: "да.ics", Type: "text/calendar", Size: 1, Content: []byte("a"), Checksum: connectors.Checksum([]byte("a"))},
	})
	equal(t, "text", m.Text, "Body")
	equal(t, "partial", m.Partial, false)
}

func TestAppleStubIsPartial(t *testing.T) {
	m := read(t, multipart("mixed", "\nBody",
		"Content-Type: application/pdf; name=a.pdf\nContent-Transfer-Encoding: base64\nX-Apple-Content-Length: 770\n\n"))
	equal(t, "attachments", m.Attachments, []connectors.Attachment{{Name: "a.pdf", Type: "application/pdf", Size: 570}})
	equal(t, "partial", m.Partial, true)
}

func TestScrubbedAttachments(t *testing.T) {
	m := read(t, "Subject: a\n\nSee the plan.\n"+
		nextPart+"An HTML attachment was scrubbed...\nURL: <http://x.org/1.html>\n"+
		nextPart+"A non-text attachment was scrubbed...\nName: plan.pdf\nType: application/pdf\nSize: 812 bytes\nDesc: not available\n\n"+
		nextPart+"A second text.\n")
	equal(t, "text", m.Text, "See the plan.\n\nA second text.")
	equal(t, "attachments", m.Attachments, []connectors.Attachment{{Name: "plan.pdf", Type: "application/pdf", Size: 812}})
}

func TestForwardOutlivesSignature(t *testing.T) {
	m := read(t, multipart("mixed", "\nSee this.\n-- \nAda",
		"Content-Type: message/rfc822\n\nFrom: cleo@x.org\nSubject: Re: Rent\n\n> More?\nThe same."))
	equal(t, "own text", m.OwnText,
		"See this.\n\n---------- Forwarded message ----------\nFrom: cleo@x.org\nSubject: Re: Rent\n\nThe same.")
}

func TestSubjectSetsRole(t *testing.T) {
	const text = "Look.\n\n-----Original Message-----\nFrom: Ben\nSent: Monday\n\nThe rent."
	for subject, want := range map[string]string{"AW: Rent": "Look.", "[bees] Fwd: Re: Rent": text, "Re: Fwd: Rent": "Look."} {
		equal(t, subject, read(t, "Subject: "+subject+"\n\n"+text).OwnText, want)
	}
}

func TestNewsletterLosesPreheaderAndTrackers(t *testing.T) {
	m := read(t, "List-Unsubscribe: <https://x.org/u>\n"+multipart("alternative",
		"\nDo not miss it! Seeds are in. Shop (https://t.x.org/c/1)",
		htmlPart+`<div style="display:none">Do not miss it!</div>Seeds are in. <a href="https://t.x.org/c/1">Shop</a> (https://t.x.org/c/2)`))
	equal(t, "own text", m.OwnText, "Seeds are in. Shop")
}

func TestAttachmentContent(t *testing.T) {
	for name, c := range map[string]struct{ header, body, want string }{
		"by name":          {"application/octet-stream; name=a.CSV", "a,b", "a,b"},
		"base64":           {"application/pdf\nContent-Transfer-Encoding: base64", "JVBERi0=", "%PDF-"},
		"declared charset": {"text/csv; charset=koi8-r", "\xc4\xc1", "да"},
		"no charset":       {"text/csv", "\xc4\xc1", "\xc4\xc1"},
		"charset of a PDF": {"text/plain; charset=koi8-r; name=a.pdf", "%PDF-\x00\xc4", "%PDF-\x00\xc4"},
		"picture":          {"image/png; name=a.png", "PNG", ""},
		"forwarded mail":   {"message/rfc822; name=a.txt", "Subject: a\n\nHi", ""},
	} {
		raw := []byte(multipart("mixed", "\nHi", "Content-Type: "+c.header+"\n\n"+c.body))
		m, err := Read(raw, time.Time{})
		if err != nil {
			t.Fatal(err)
		}
		clear(raw)
		equal(t, name, string(m.Attachments[0].Content), c.want)
	}
}
