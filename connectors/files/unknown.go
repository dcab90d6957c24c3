package files

import (
	"regexp"
	"strings"
)

// An unknownFormatError says what a file seems to be, and what to do with it.
type unknownFormatError string

func (e unknownFormatError) Error() string { return string(e) }

const (
	unpackFirst = "; unpack it first"
	readable    = "; import mbox, Maildir, .eml, .emlx or JSON Lines, loose or in gzip, zip or tar"
)

// signatures are the first bytes of files that people take for importable.
var signatures = []struct {
	prefix string
	advice unknownFormatError
}{
	{"!BDN", "an Outlook PST or OST file; convert it to mbox with readpst"},
	{"\xd0\xcf\x11\xe0", "an Outlook .msg or an Office file; convert a .msg to .eml with msgconvert"},
	{"\xfd7zXZ\x00", "compressed with xz" + unpackFirst},
	{"\x28\xb5\x2f\xfd", "compressed with zstd" + unpackFirst},
	{"BZh", "compressed with bzip2" + unpackFirst},
	{"7z\xbc\xaf\x27\x1c", "a 7z archive" + unpackFirst},
	{"Rar!", "a RAR archive" + unpackFirst},
	{"PK\x03\x04", "an office document" + readable},
	{"%PDF-", "a PDF" + readable},
	{"SQLite format 3", "a SQLite database" + readable},
}

var (
	jsonArray  = regexp.MustCompile(`^\s*\[\s*[\[\]{"]`)
	jsonObject = regexp.MustCompile(`^\s*\{\s*"`)
	markup     = regexp.MustCompile(`(?i)^\s*<(!doctype|html|\?xml)`)
)

func unknownFormat(head []byte) unknownFormatError {
	start := string(head[:min(len(head), 256)])
	for _, s := range signatures {
		if strings.HasPrefix(start, s.prefix) {
			return s.advice
		}
	}
	switch {
	case jsonArray.MatchString(start):
		return "a JSON array, not JSON Lines; convert it with jq -c '.[]'"
	case jsonObject.MatchString(start):
		return "indented JSON, not JSON Lines; convert it with jq -c ."
	case markup.MatchString(start):
		return "HTML or XML" + readable
	}
	return "unknown format" + readable
}
