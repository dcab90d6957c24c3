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

// maxPlaceholder is the longest plain text that may be a placeholder, such as "View this mail in a browser".
const maxPlaceholder = 600

// isPlaceholder reports whether plain says much less than rich, or something else.
func isPlaceholder(plain, rich string) bool {
	if len(plain) > maxPlaceholder {
		return false
	}
	words := strings.FieldsFunc(withoutURLs(plain), func(r rune) bool { return !unicode.IsLetter(r) })
	rich = rich[:min(len(rich), 4*maxPlaceholder)]
	shared := 0
	for _, word := range words {
		if strings.Contains(rich, word) {
			shared++
		}
	}
	return len(rich) > 3*len(plain) || 2*shared <= len(words)
}
