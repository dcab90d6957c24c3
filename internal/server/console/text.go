package console

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/skein/skein/internal/query/search"
	"github.com/skein/skein/internal/text/analysis"
)

// visible keeps stored text from steering how a page reads. It is applied to the whole
// page, so that no field can be missed; values that must come back exactly travel in URLs.
func visible(r rune) rune {
	switch {
	case r == '\n', r == '\t':
		return r
	case r == '\r', '\u202a' <= r && r <= '\u202c', '\u2066' <= r && r <= '\u2069':
		return -1 // Mail clients add these embeddings and isolates in good faith.
	case unicode.IsControl(r), r == '\u202d', r == '\u202e', '\U000e0000' <= r && r <= '\U000e007f':
		return unicode.ReplacementChar // Overrides reverse text, and tag characters hide it.
	}
	return r
}

// A span is a stretch of text that is either set off or plain. Templates get spans and
// never HTML, so all of it passes through their escaping.
type span struct {
	Text   string
	Marked bool
}

// A highlighter holds the terms of a question.
type highlighter map[string]bool

var queryWords = regexp.MustCompile(`(?:"[^"]*"|\S)+`)

func highlighterOf(query string) highlighter {
	h := highlighter{}
	for _, word := range queryWords.FindAllString(query, -1) {
		for _, term := range analysis.Terms(search.Query{Text: word}.Unfiltered()) {
			h[term] = true
		}
	}
	return h
}

// Mark sets off the words of text that the search takes for the question's.
func (h highlighter) Mark(text string) (spans []span) {
	if len(h) == 0 {
		return []span{{Text: text}}
	}
	var starts []int
	for at := range analysis.Words(text) {
		starts = append(starts, at)
	}
	done := 0
	for at, term := range analysis.Terms(text) {
		if !h[term] {
			continue
		}
		if end := wordEnd(text, at, term, starts); end > done {
			at = max(at, done) // Pairs of unspaced characters overlap.
			spans = append(spans, span{Text: text[done:at]}, span{text[at:end], true})
			done = end
		}
	}
	return append(spans, span{Text: text[done:]})
}

// wordEnd returns where the word ends that gave a term: before the next word or separator,
// or in an unspaced script, with the term itself.
func wordEnd(text string, at int, term string, starts []int) int {
	end := len(text)
	if next, _ := slices.BinarySearch(starts, at+1); next < len(starts) {
		end = starts[next]
	}
	if i := strings.IndexFunc(text[at:end], func(r rune) bool { return !unicode.In(r, unicode.L, unicode.N, unicode.M) }); i >= 0 {
		end = at + i
	}
	if strings.HasPrefix(text[at:], term) {
		return max(end, at+len(term))
	}
	return end
}

// quotes sets off the quoted lines of a mail.
func quotes(text string) (spans []span) {
	start := 0
	end := 0
	for line := range strings.Lines(text) {
		if quoted := strings.HasPrefix(line, ">"); len(spans) == 0 || spans[len(spans)-1].Marked != quoted {
			spans = append(spans, span{Marked: quoted})
			start = end
		}
		end += len(line)
		spans[len(spans)-1].Text = text[start:end]
	}
	return spans
}

// sentence makes one of an error's line, and sets off what that has in backticks.
func sentence(line string) (spans []span) {
	if line == "" {
		return nil
	}
	first, size := utf8.DecodeRuneInString(line)
	for i, text := range strings.Split(string(unicode.ToUpper(first))+strings.TrimSuffix(line[size:], ".")+".", "`") {
		spans = append(spans, span{text, i%2 == 1})
	}
	return spans
}

// cut shortens text to at most so many characters.
func cut(most int, text string) string {
	for at := range text {
		most--
		if most == 0 && utf8.RuneCountInString(text[at:]) > 1 {
			return text[:at] + "…"
		}
	}
	return text
}
