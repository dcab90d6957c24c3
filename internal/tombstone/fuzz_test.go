package tombstone

import (
	"strings"
	"testing"
	"unicode/utf8"
)

// Redaction cuts a text at its words, so they must lie in order and between characters.
func FuzzWords(f *testing.F) {
	f.Add("AP> Ask ben at example.com, [forgotten] café\n\n> 家賃はabc同じ e\u0301")
	f.Fuzz(func(t *testing.T, source string) {
		source = strings.ToValidUTF8(source, "?")
		parsed, done := parse(source), 0
		for _, w := range parsed.words {
			if w.at < done || w.end <= w.at || w.end > len(source) || !utf8.ValidString(source[w.at:w.end]) {
				t.Fatalf("after %d comes %+v", done, w)
			}
			done = w.end
		}
	})
}
