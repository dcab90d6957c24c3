// Package sentence splits a message's text into sentences of prose. It joins hard-wrapped lines,
// and leaves out quoted lines, code, logs and tables.
//
// Unicode's sentence rules (UAX #29) do not fit mail. They break at every line end and after "Mr.",
// and never before a small letter, so they would miss the sentences of those who type no capitals.
package sentence

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Sentence is one sentence, or a line that stands alone, such as a greeting.
type Sentence struct {
	// Text has single spaces between its words, and no bullet.
	Text string
	// Paragraph is the same for sentences that no blank line parts.
	Paragraph int
}

// Split returns the sentences of a text that has "\n" line ends.
func Split(text string) []Sentence {
	var sentences []Sentence
	for _, p := range passages(text) {
		start := 0
		for i := range p.words {
			if i+1 < len(p.words) && !endsSentence(p.words[i], p.words[i+1]) {
				continue
			}
			text := strings.Join(p.words[start:i+1], " ")
			sentences = append(sentences, Sentence{Text: text, Paragraph: p.paragraph})
			start = i + 1
		}
	}
	return sentences
}

// After these abbreviations a sentence nearly always goes on.
var leading = strings.Fields("mr mrs ms dr prof st sen rep gov gen vs v e.g eg i.e ie cf viz approx ext attn fig sec pls")

// After these it goes on unless a capital follows.
var trailing = strings.Fields(`etc inc corp co ltd jr sr al no nos vol dept a.m p.m u.s u.k ph.d min max
	jan feb mar apr jun jul aug sep sept oct nov dec mon tue tues wed thu thur thurs fri sat sun`)

// endsSentence reports whether a sentence ends between two words.
func endsSentence(word, next string) bool {
	bare := strings.TrimRight(word, `"')]*_’”`)
	first, _ := utf8.DecodeRuneInString(strings.TrimLeft(next, `"'([*_‘“`))
	switch {
	case strings.HasSuffix(bare, "?"), strings.HasSuffix(bare, "!"):
		return bare == word || unicode.IsUpper(first)
	case !strings.HasSuffix(bare, "."):
		return false
	case strings.HasSuffix(bare, ".."), bare != word:
		return unicode.IsUpper(first)
	}
	stem := strings.TrimLeft(strings.TrimSuffix(bare, "."), `"'(`)
	if isInitial(stem) || slices.Contains(leading, strings.ToLower(stem)) {
		return false
	}
	if slices.Contains(trailing, strings.ToLower(stem)) {
		return unicode.IsUpper(first) && !continuesTime(next)
	}
	return true
}

// isInitial reports whether a word is one capital, as in "John F. Smith". "I" and the language R are words.
func isInitial(word string) bool {
	return len(word) == 1 && unicode.IsUpper(rune(word[0])) && word != "I" && word != "R"
}

// continuesTime reports whether a word with a capital is likely to go on after "5 p.m.", as "CST" and "Friday" do.
func continuesTime(word string) bool {
	word = strings.TrimRight(word, ".,;:?!)")
	isZone := len(word) > 1 && len(word) < 5 && word == strings.ToUpper(word)
	return isZone || strings.HasSuffix(word, "day") || slices.Contains([]string{"Central", "Eastern", "Pacific"}, word)
}
