package mail

import (
	"slices"
	"strings"
	"unicode"
)

// paragraphs joins the texts that are not empty with blank lines.
func paragraphs(texts []string) string {
	return trimBlankLines(strings.Join(slices.DeleteFunc(texts, func(s string) bool { return s == "" }), "\n\n"))
}

// trimBlankLines trims text, but for the indent of its first line.
func trimBlankLines(text string) string {
	text = strings.TrimRightFunc(text, unicode.IsSpace)
	lead := len(text) - len(strings.TrimLeftFunc(text, unicode.IsSpace))
	return text[strings.LastIndexByte(text[:lead], '\n')+1:]
}

// withoutURLs removes web addresses, with any brackets around them.
func withoutURLs(text string) string {
	var b strings.Builder
	for {
		i := strings.Index(text, "://")
		if i < 0 {
			return trimBlankLines(b.String() + text)
		}
		before := strings.TrimSuffix(text[:i], "s")
		if !strings.HasSuffix(before, "http") {
			b.WriteString(text[:i+len("://")])
			text = text[i+len("://"):]
			continue
		}
		b.WriteString(strings.TrimRight(strings.TrimSuffix(before, "http"), "<([ "))
		end := strings.IndexFunc(text[i:], func(r rune) bool { return r <= ' ' || r > '~' })
		if end < 0 {
			end = len(text) - i
		}
		text = text[i+end:]
	}
}
