package filetext

import (
	"bytes"
	"context"
	"errors"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/skein/skein/internal/text/htmltext"
)

var (
	errBinary     = errors.New("binary data, not text")
	errCharset    = errors.New("not UTF-8; some characters are lost")
	errUndeclared = errors.New("not UTF-8, and declares no charset; read as Windows-1252, so some characters may be wrong")
	errMisfit     = errors.New("not valid in its charset; some characters are lost")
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

// metaCharset finds a declaration, which HTML wants within the first metaBytes. It serves only
// the note: DetermineEncoding gives the same answer for a declared and a guessed Windows-1252.
var metaCharset = regexp.MustCompile(`(?i)<meta[^>]+charset`)

const metaBytes = 1024

func readHTML(_ context.Context, _ *budget, out *output, content []byte) error {
	isUTF8 := utf8.Valid(content)
	contentType := "text/html"
	if isUTF8 { // A mailer that converts a page leaves its old <meta charset> in place.
		contentType += ";charset=utf-8"
	}
	encoding, name, _ := charset.DetermineEncoding(content, contentType)
	decoded, _ := encoding.NewDecoder().Bytes(content) // replaces, never fails
	out.write(htmltext.Convert(string(decoded), false))

	switch {
	case isUTF8:
		return nil
	case name == "utf-8":
		return errCharset
	case name == "windows-1252" && !metaCharset.Match(content[:min(len(content), metaBytes)]):
		return errUndeclared
	case bytes.ContainsRune(decoded, utf8.RuneError):
		return errMisfit
	}
	return nil
}
