package extract

import (
	"context"
	"errors"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/skein/skein/internal/htmltext"
)

var (
	errBinary  = errors.New("binary data, not text")
	errCharset = errors.New("not UTF-8; some characters are lost")
)

// readPlain keeps text, Markdown and CSV as they are written.
func readPlain(_ context.Context, _ *budget, out *output, content []byte) error {
	text, err := decode(content)
	out.write(text)
	return err
}

// decode reads UTF-8, or UTF-16 behind a byte order mark.
func decode(content []byte) (string, error) {
	content, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), content) // replaces, never fails
	switch text := string(content); {
	case strings.Contains(strings.TrimRight(text, "\x00"), "\x00"):
		return "", errBinary
	case !utf8.ValidString(text):
		return text, errCharset
	default:
		return text, nil
	}
}

func readHTML(_ context.Context, _ *budget, out *output, content []byte) error {
	contentType := "text/html"
	if utf8.Valid(content) { // a page's own label is stale once a mailer has converted it
		contentType += ";charset=utf-8"
	}
	encoding, _, _ := charset.DetermineEncoding(content, contentType)
	content, _ = encoding.NewDecoder().Bytes(content) // replaces, never fails
	out.write(htmltext.Convert(string(content), false))
	return nil
}
