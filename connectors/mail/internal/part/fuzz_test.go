package part

import (
	"bytes"
	"encoding/asn1"
	"encoding/base64"
	"mime"
	"mime/quotedprintable"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

// Each target gives a decoder any bytes, and then what the standard library makes of them.

func entity(header, body string) *Part { return parse([]byte(header+"\n\n"+body), "text/plain") }

func FuzzTransferEncodings(f *testing.F) {
	f.Add([]byte("caf=C3=A9 =\r\n=4 = \n"))
	f.Add([]byte("QUJD!\nRA= a remark\n\n-- \nA list's footer.\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		var quoted strings.Builder
		w := quotedprintable.NewWriter(&quoted)
		w.Binary = true
		_, _ = w.Write(data)
		w.Close()
		for name, body := range map[string]string{
			"quoted-printable": quoted.String(),
			"base64":           base64.StdEncoding.EncodeToString(data),
			"BASE64":           base64.RawStdEncoding.EncodeToString(data) + "\r\n",
		} {
			header := "Content-Transfer-Encoding: " + name
			if got := entity(header, string(data)).Content(); len(got) > len(data) {
				t.Errorf("%s grows to %q", name, got)
			}
			if p := entity(header, body); !bytes.Equal(p.Content(), data) || p.Size() != int64(len(data)) {
				t.Errorf("%s %q gives %q and the size %d", name, body, p.Content(), p.Size())
			}
		}
	})
}

// isPlain reports whether text has nothing that decoding is meant to change.
func isPlain(text string) bool {
	return utf8.ValidString(text) && text == oneLine(text) && !strings.Contains(text, "=?") && !strings.Contains(text, "\uFEFF")
}

func FuzzEncodedWords(f *testing.F) {
	f.Add("=?utf-8?b?w6==?= =?UTF-8*en?q?=A9_x", "")
	f.Add("Grüße aus Köln, "+strings.Repeat("日本語", 20), "iso-2022-jp")
	f.Fuzz(func(t *testing.T, text, charset string) {
		if got := DecodeField(text, charset); !utf8.ValidString(got) || strings.ContainsFunc(got, unicode.IsControl) {
			t.Errorf("not one line of text: %q", got)
		}
		for _, encoder := range []mime.WordEncoder{mime.BEncoding, mime.QEncoding} {
			if field := encoder.Encode("utf-8", text); isPlain(text) && DecodeField(field, charset) != text {
				t.Errorf("%q gives %q", field, DecodeField(field, charset))
			}
		}
	})
}

func FuzzParameters(f *testing.F) {
	f.Add(`attachment filename*0*=utf-8''%C3; filename*1="a \" b`)
	f.Add("Übergabe; 100% \\ 'final'.pdf")
	f.Fuzz(func(t *testing.T, text string) {
		if p := entity("Content-Type: "+text, ""); !strings.Contains(p.Type, "/") || !utf8.ValidString(p.Type+p.Filename("")) {
			t.Errorf("got the type %q and the name %q", p.Type, p.Filename(""))
		}
		field := mime.FormatMediaType("attachment", map[string]string{"filename": text, "size": "1"})
		if p := entity("Content-Disposition: "+field, ""); isPlain(text) && (p.Filename("") != text || !p.Attached()) {
			t.Errorf("%q gives %q", field, p.Filename(""))
		}
	})
}

func FuzzMultipart(f *testing.F) {
	f.Add("--b\nContent-Type: text/html\n\na\n--b--\n--b\n\nc", uint8(1))
	f.Add("--other \r\ncontent-type: a/b\r\n\r\n", uint8(9))
	f.Fuzz(func(t *testing.T, body string, limit uint8) {
		const header = "Content-Type: multipart/mixed; boundary=b"
		children, _ := entity(header, body).Children(int(limit) + 1)
		if len(children) > int(limit)+1 {
			t.Errorf("%d parts", len(children))
		}
		for _, child := range children {
			if !strings.Contains(body, string(child.Body)) {
				t.Errorf("%q is no part of the body", child.Body)
			}
		}
		if strings.Contains("\n"+body, "\n--b") {
			return
		}
		children, whole := entity(header, "--b\n\n"+body+".\n--b\n\nlast\n--b--").Children(2)
		if !whole || len(children) != 2 || string(children[0].Body) != body+"." || string(children[1].Body) != "last" {
			t.Errorf("as the first of two parts: got %d, and whole is %v", len(children), whole)
		}
	})
}

func FuzzSigned(f *testing.F) {
	f.Add([]byte("\x30\x80\x06\x09" + string(oidSignedData) + "\x06\x09" + string(oidData) + "\x24\x80\x04\x01a\x04\x81\x01b\x00\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if got := signedContent(data); len(got) > len(data) {
			t.Errorf("grows to %q", got)
		}
		type oid = asn1.ObjectIdentifier
		der, err := asn1.Marshal([]any{oid{1, 2, 840, 113549, 1, 7, 2}, []any{1, []any{oid{1, 2, 840, 113549, 1, 7, 1}, data}, 2}})
		if got := signedContent(der); err != nil || !bytes.Equal(got, data) {
			t.Errorf("when signed: got %q, %v", got, err)
		}
	})
}

func FuzzFlowed(f *testing.F) {
	f.Add("One \ntwo\n>> three \n> four \n >five\n-- \nsix ", true)
	withoutLayout := strings.NewReplacer(" ", "", "\n", "", ">", "")
	f.Fuzz(func(t *testing.T, text string, deleteSpace bool) {
		if got := unflow(text, deleteSpace); withoutLayout.Replace(got) != withoutLayout.Replace(text) {
			t.Errorf("got %q", got)
		}
	})
}

func TestSignedContentOutlastsADamagedSignature(t *testing.T) {
	signed := "\x30\x80\x06\x09" + string(oidSignedData) + "\x06\x09" + string(oidData) + "\x24\x80\x04\x02hi\x00\x00"
	for name, rest := range map[string]string{"cut short": "\xa0\x82\x03\x00\x30", "no certificate": "\xa0\x03\x02\x01\xfb\x00\x00"} {
		if got := signedContent([]byte(signed + rest)); string(got) != "hi" {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestParam(t *testing.T) {
	for _, field := range []string{
		`boundary="a=b"`, `BOUNDARY=a=b`, `boundary*0="a="; boundary*1=b`, `boundary*=us-ascii''a%3Db`, `x="; boundary=c" boundary=a=b (note)`,
	} {
		if got := entity("Content-Type: multipart/mixed; "+field, "").Param("boundary"); got != "a=b" {
			t.Errorf("%s: got %q", field, got)
		}
	}
}
