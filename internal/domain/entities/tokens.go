package entities

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/skein/skein/internal/base/model"
)

// A token is a word or a number, such as "invoice", "INV-2041" or "1,200.50".
type token struct {
	text string
	// gap is what stands between the token before and this one.
	gap      string
	hasDigit bool
	model.Span
}

func (t token) lower() string { return strings.ToLower(t.text) }

// isSpaced reports whether only spaces or one line break stand before t.
func (t token) isSpaced() bool {
	return t.gap != "" && len(t.gap) <= 3 && strings.TrimSpace(t.gap) == "" && strings.Count(t.gap, "\n") <= 1
}

func tokenize(text string) []token {
	tokens := make([]token, 0, len(text)/6)
	gapStart := 0
	for at := 0; at < len(text); {
		end := tokenEnd(text, at)
		if end == at {
			_, size := utf8.DecodeRuneInString(text[at:])
			at += size
			continue
		}
		word := text[at:end]
		tokens = append(tokens, token{word, text[gapStart:at], hasDigit(word), model.Span{Start: at, End: end}})
		at = end
		gapStart = end
	}
	return tokens
}

// tokenEnd returns start if no token begins there. Hyphens and slashes join, and so do points, commas and colons between digits.
func tokenEnd(text string, start int) int {
	at := start
	for at < len(text) {
		b := text[at]
		isInside := at > start && at+1 < len(text)
		switch {
		case isASCIIWord(b):
			at++
		case b >= utf8.RuneSelf:
			r, size := utf8.DecodeRuneInString(text[at:])
			if !unicode.Is(unicode.Latin, r) {
				return at
			}
			at += size
		case isInside && (b == '-' || b == '/') && isASCIIWord(text[at+1]),
			isInside && (b == '.' || b == ',' || b == ':') && isDigit(text[at-1]) && isDigit(text[at+1]):
			at++
		default:
			return at
		}
	}
	return at
}

// tokenAt returns an empty token beyond either end.
func tokenAt(tokens []token, i int) token {
	if i < 0 || i >= len(tokens) {
		return token{}
	}
	return tokens[i]
}

func hasDigit(s string) bool { return countDigits(s) > 0 }

func countDigits(s string) (n int) {
	for i := range len(s) {
		if isDigit(s[i]) {
			n++
		}
	}
	return n
}
