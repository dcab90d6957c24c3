package part

import (
	"cmp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// DecodeField turns a header value into one line of text. Raw bytes that are not
// UTF-8 are read in charset.
//
// Neighbouring encoded words (RFC 2047) are joined before they become text,
// because mailers cut them in the middle of a character.
func DecodeField(value, charset string) string {
	text, _ := ReadField(value, charset)
	return text
}

// ReadField is [DecodeField] that also returns the first fault.
func ReadField(value, charset string) (string, Fault) {
	if !strings.Contains(value, "=?") {
		text, fault := decodeRaw(value, charset)
		return oneLine(text), fault
	}
	var (
		b     strings.Builder
		first Fault
		run   word // the words seen since the last plain text
	)
	write := func(text string, fault Fault) {
		b.WriteString(text)
		first = cmp.Or(first, fault)
	}
	flush := func() {
		if len(run.data) > 0 {
			write(Decode(run.data, run.charset))
		}
		run = word{}
	}
	for {
		before, w, after, found := cutWord(value)
		if !found {
			flush()
			write(decodeRaw(value, charset))
			return oneLine(b.String()), first
		}
		if run.data == nil || strings.TrimSpace(before) != "" {
			flush()
			write(decodeRaw(before, charset))
		} else if !strings.EqualFold(run.charset, w.charset) {
			flush()
		}
		run = word{w.charset, append(run.data, w.data...)}
		value = after
	}
}

// decodeRaw decodes header text outside encoded words. Valid UTF-8 stays as it is (RFC 6532),
// unless it holds ESC, which marks it as ISO 2022.
func decodeRaw(s, charset string) (string, Fault) {
	if utf8.ValidString(s) && !strings.Contains(s, "\x1b") {
		return s, ""
	}
	return Decode([]byte(s), charset)
}

// A word is the content of an encoded word, "=?charset?encoding?data?=".
type word struct {
	charset string
	data    []byte
}

// cutWord slices s around its first encoded word.
func cutWord(s string) (before string, w word, after string, found bool) {
	for at := 0; ; at += len("=?") {
		i := strings.Index(s[at:], "=?")
		if i < 0 {
			return s, word{}, "", false
		}
		at += i
		label, rest, _ := strings.Cut(s[at+len("=?"):], "?")
		encoding, rest, _ := strings.Cut(rest, "?")
		isQ := strings.EqualFold(encoding, "q")
		if !isQ && !strings.EqualFold(encoding, "b") {
			continue
		}
		data, after, _ := strings.Cut(rest, "?=") // a word cut short runs to the end
		w.charset, _, _ = strings.Cut(label, "*") // a language may follow
		if isQ {
			w.data = appendUnescaped(nil, []byte(strings.ReplaceAll(data, "_", " ")), '=')
		} else {
			w.data = decodeBase64([]byte(strings.ReplaceAll(data, " ", "")))
		}
		return s[:at], w, after, true
	}
}

// oneLine makes each run of spaces and control characters a single space.
func oneLine(s string) string {
	if !strings.Contains(s, "  ") && !strings.ContainsFunc(s, unicode.IsControl) {
		return strings.TrimSpace(s)
	}
	words := strings.FieldsFunc(s, func(r rune) bool { return r == ' ' || unicode.IsControl(r) })
	return strings.TrimSpace(strings.Join(words, " "))
}
