package part

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
)

// A Fault says why some bytes may not have become the text that their sender meant. It
// completes a sentence such as "the subject ...", and is empty if all is well. It never
// holds a label as it was written, since a sender could put any words there.
type Fault string

const (
	faultUndeclared Fault = "declares no charset and is not UTF-8; some characters are lost"
	faultUnknown    Fault = "declares an unknown charset and is not UTF-8; some characters are lost"
	faultNotASCII   Fault = "is declared as ASCII but has other bytes; they were read as Windows-1252, which may be wrong"
)

// Decode is the one place where bytes become text. A label that the library
// cannot read counts as undeclared, and undeclared means UTF-8.
func Decode(b []byte, label string) (string, Fault) {
	_, name := charset.Lookup(label)
	known := name != "" && name != "replacement"
	if !known {
		name = "utf-8"
	}
	// A byte order mark outranks the label.
	encoding, used, _ := charset.DetermineEncoding(b, "text/plain;charset="+name)
	decoded, _ := encoding.NewDecoder().Bytes(b) // bad bytes become U+FFFD, never an error
	text := strings.ReplaceAll(string(bytes.TrimPrefix(decoded, []byte("\uFEFF"))), "\x00", "")

	label = strings.ToLower(strings.TrimSpace(label))
	if !known && used == "utf-8" {
		return text, unlabelledFault(b, label)
	}
	return text, mislabelledFault(b, text, label, used)
}

// shiftingCharsets are charsets that the library does not read, and that write other characters
// as ASCII after a shift sequence. A text without that sequence is plain ASCII, and loses nothing.
var shiftingCharsets = []struct{ inLabel, name, shift string }{
	{"utf-7", "UTF-7", "+"},
	{"utf7", "UTF-7", "+"},
	{"2022", "a variant of ISO 2022", "\x1b"},
	{"hz", "HZ", "~{"},
}

// unlabelledFault returns the fault of bytes that were read as UTF-8 because their label is missing or unknown.
func unlabelledFault(b []byte, label string) Fault {
	for _, c := range shiftingCharsets {
		if strings.Contains(label, c.inLabel) && bytes.Contains(b, []byte(c.shift)) {
			return Fault("is in " + c.name + ", which is not decoded; some characters are garbled")
		}
	}
	switch {
	case utf8.Valid(b) && !bytes.Contains(b, []byte("\x1b$")): // ESC $ starts non-ASCII text in ISO 2022.
		return ""
	case label == "":
		return faultUndeclared
	}
	return faultUnknown
}

// mislabelledFault returns the fault of bytes that were read in the named charset but do not fit it.
func mislabelledFault(b []byte, text, label, name string) Fault {
	lost := strings.ContainsRune(text, utf8.RuneError)
	if name == "utf-8" {
		lost = !utf8.Valid(b) // The sender may have written U+FFFD.
	}
	declaredASCII := name == "windows-1252" && (label == "us-ascii" || label == "ascii")
	switch {
	case declaredASCII && len(text) > len(b):
		return faultNotASCII
	case lost:
		return Fault("has bytes that are not valid in its charset, " + name + "; some characters are lost")
	}
	return ""
}
