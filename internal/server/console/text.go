package console

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/skein/skein/internal/query/search"
	"github.com/skein/skein/internal/text/analysis"
)

// visible drops or replaces the characters with which stored text could reorder or hide part of a page.
// It is applied to the whole page, so that no field can be missed. A value that has to come
// back unchanged is therefore put in a URL, where it is percent-encoded.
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

// A span is a stretch of text that is either marked or plain. Templates get spans and
// never HTML, so all of it passes through their escaping.
type span struct {
	Text   string
	Marked bool
}

// A highlighter holds the terms of a question.
type highlighter map[string]bool

func highlighterOf(query string) highlighter {
	h := highlighter{}
	for _, term := range analysis.Terms(search.Query{Text: query}.Question()) {
		h[term] = true
	}
	return h
}

// Mark marks the words of text that match a term of the question.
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
		end := wordEnd(text, at, term, starts)
		if end <= done {
			continue
		}
		at = max(at, done) // In a script without spaces, the terms are overlapping pairs of characters.
		spans = append(spans, span{Text: text[done:at]}, span{Text: text[at:end], Marked: true})
		done = end
	}
	return append(spans, span{Text: text[done:]})
}

// wordEnd returns the end of the word that a term came from: the next word or separator, or in
// a script without spaces, the end of the term itself. starts has the offsets of all words.
func wordEnd(text string, at int, term string, starts []int) int {
	end := len(text)
	if next, _ := slices.BinarySearch(starts, at+1); next < len(starts) {
		end = starts[next]
	}
	if i := strings.IndexFunc(text[at:end], isSeparator); i >= 0 {
		end = at + i
	}
	if strings.HasPrefix(text[at:], term) {
		return max(end, at+len(term))
	}
	return end
}

func isSeparator(r rune) bool { return !unicode.In(r, unicode.L, unicode.N, unicode.M) }

// markQuotes splits a mail into runs of lines, and marks those that are quoted.
func markQuotes(text string) (spans []span) {
	start := 0
	end := 0
	for line := range strings.Lines(text) {
		quoted := strings.HasPrefix(line, ">")
		if len(spans) == 0 || spans[len(spans)-1].Marked != quoted {
			spans = append(spans, span{Marked: quoted})
			start = end
		}
		end += len(line)
		spans[len(spans)-1].Text = text[start:end]
	}
	return spans
}

// sentence gives an error's text a capital and a full stop, and marks what it has in backticks.
func sentence(line string) (spans []span) {
	if line == "" {
		return nil
	}
	first, size := utf8.DecodeRuneInString(line)
	line = string(unicode.ToUpper(first)) + strings.TrimSuffix(line[size:], ".") + "."
	for i, text := range strings.Split(line, "`") {
		spans = append(spans, span{Text: text, Marked: i%2 == 1})
	}
	return spans
}

// cut shortens text to at most limit characters.
func cut(limit int, text string) string {
	for at := range text {
		limit--
		if limit == 0 && utf8.RuneCountInString(text[at:]) > 1 {
			return text[:at] + "…"
		}
	}
	return text
}
