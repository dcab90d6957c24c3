package index

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/skein/skein/internal/text/analysis"
)

const (
	// A word in ASCII is code if it has more than maxWordBytes, or more than maxWordSigns that are no letter or digit.
	maxWordBytes = 24
	maxWordSigns = 3
)

// Prose returns what people wrote in a text, on one line. It leaves out links, words such as paths
// and hashes, and lines such as those of logs, code and headers.
func Prose(text string) string {
	var kept []string
	for line := range strings.Lines(analysis.WithoutURLs(text)) {
		words := slices.DeleteFunc(strings.Fields(line), isOnlySigns)
		if isProse(words) {
			kept = append(kept, slices.DeleteFunc(words, isCode)...)
		}
	}
	return strings.Join(kept, " ")
}

// isProse reports whether a line has more plain words than others. An address
// counts three times, since a list of recipients has two names for each.
func isProse(line []string) bool {
	balance := 0
	for _, word := range line {
		switch {
		case strings.Contains(word, "@"):
			balance -= 3
		case isPlain(word):
			balance++
		default:
			balance--
		}
	}
	return balance > 0
}

// isPlain reports whether a word is made of letters, apart from a sentence's punctuation. One with a letter
// beyond ASCII always counts, since programs seldom print those and some scripts have no spaces.
func isPlain(word string) bool {
	isOdd := func(r rune) bool { return !unicode.IsLetter(r) && !strings.ContainsRune("-'’", r) }
	return hasNonASCIILetter(word) || !strings.ContainsFunc(strings.Trim(word, `.,;:!?()"“”*`), isOdd)
}

func isOnlySigns(word string) bool { return !strings.ContainsFunc(word, isAlphanumeric) }

func isCode(word string) bool {
	signs := 0
	for _, r := range word {
		if !isAlphanumeric(r) {
			signs++
		}
	}
	return (len(word) > maxWordBytes || signs > maxWordSigns) && !hasNonASCIILetter(word)
}

func hasNonASCIILetter(word string) bool {
	return strings.ContainsFunc(word, func(r rune) bool { return r >= utf8.RuneSelf && unicode.IsLetter(r) })
}

// Lead returns the start of a text's prose, in at most so many bytes.
func Lead(text string, bytes int) string {
	const scanBytes = 8 << 10 // Prose that follows more than this of something else is hardly what the text is about.
	return Cut(Prose(text[:min(len(text), scanBytes)]), bytes)
}

// Cut returns at most so many bytes of a text. It ends between two words, if it can do so in the second half.
func Cut(text string, bytes int) string {
	if len(text) > bytes {
		text = text[:bytes]
		if space := strings.LastIndexByte(text, ' '); space > bytes/2 {
			text = text[:space]
		}
	}
	return strings.ToValidUTF8(text, "")
}
