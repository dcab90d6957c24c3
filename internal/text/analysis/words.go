// Package analysis turns text into the terms that both stores index. Messages and questions go
// through the same steps, so those steps are part of the store's format.
//
// A word is a run of letters and digits, folded: without differences of case, width and accent.
// A term is the English stem of a word that is not a stop word. So "The Cafés" has the words "the"
// and "cafes", and the term "cafe". A variant is a further term by which a text can be found, such as
// a German stem or an IBAN without its spaces. Start reading at [Tokens] and [Variants].
package analysis

import (
	"hash/crc32"
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// maxWordBytes is where a long word is cut. It can still be found by its beginning.
const maxWordBytes = 40

// Words yields each word of text, folded, with its byte offset.
func Words(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for at, word := range split(text) {
			word = fold(word)
			if word != "" && !yield(at, word) {
				return
			}
		}
	}
}

// Checksum returns a word's CRC-32. Unlike package crc32, it needs no copy of the word.
func Checksum(word string) uint32 {
	sum := ^uint32(0)
	for i := range len(word) {
		sum = crc32.IEEETable[byte(sum)^word[i]] ^ sum>>8
	}
	return ^sum
}

// WordsOf returns what [Words] yields, without the offsets.
func WordsOf(text string) (all []string) {
	for _, word := range Words(text) {
		all = append(all, word)
	}
	return all
}

// SplitsWord reports whether the offset at lies within a word of text.
func SplitsWord(text string, at int) bool {
	before, _ := utf8.DecodeLastRuneInString(text[:at])
	after, _ := utf8.DecodeRuneInString(text[at:])
	return classify(before) != separator && classify(after) != separator
}

// A class says what a character means for splitting text into words.
type class uint8

const (
	separator class = iota
	spaced          // part of a word
	unspaced        // part of a script that puts no spaces between words
	mark            // belongs to what precedes it
)

var unspacedScripts = []*unicode.RangeTable{
	unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul,
	unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar,
}

var asciiClasses = func() (classes [utf8.RuneSelf]class) {
	for r := range rune(len(classes)) {
		classes[r] = classFromTables(r)
	}
	return classes
}()

func classify(r rune) class {
	if uint32(r) < utf8.RuneSelf {
		return asciiClasses[r]
	}
	return classFromTables(r)
}

func classFromTables(r rune) class {
	switch {
	case unicode.IsMark(r), r == '\u00ad':
		return mark
	case !unicode.IsLetter(r) && !unicode.IsDigit(r):
		return separator
	case unicode.In(r, unspacedScripts...), strings.ContainsRune("ーｰﾞﾟ", r):
		return unspaced
	}
	return spaced
}

// split yields the words of text as they are written.
func split(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		start := 0
		current := separator
		flush := func(end int) bool {
			if current == unspaced {
				return splitUnspaced(text[start:end], start, yield)
			}
			return current == separator || yield(start, text[start:end])
		}
		for at, r := range text {
			if c := classify(r); c != current && c != mark {
				if !flush(at) {
					return
				}
				start = at
				current = c
			}
		}
		flush(len(text))
	}
}

// splitUnspaced yields each pair of adjacent characters, which finds words without a dictionary.
// It also yields each Han character, since one may be a word by itself. Korean is treated as
// unspaced because its particles attach to the word.
func splitUnspaced(run string, offset int, yield func(int, string) bool) bool {
	chars := []rune(norm.NFKC.String(run))
	at := 0
	for i, r := range chars {
		if (len(chars) == 1 || unicode.Is(unicode.Han, r)) && !yield(offset+at, string(r)) {
			return false
		}
		if i+1 < len(chars) && !yield(offset+at, string(chars[i:i+2])) {
			return false
		}
		_, size := utf8.DecodeRuneInString(run[at:])
		at += size
	}
	return true
}

// These letters have no decomposition, but people type them as plain ones.
var plainLetters = strings.NewReplacer("æ", "ae", "œ", "oe", "ø", "o", "ł", "l", "đ", "d", "ð", "d", "þ", "th", "ı", "i")

// fold removes differences of case, width and accent.
func fold(word string) string {
	if len(word) <= maxWordBytes && isFolded(word) {
		return word
	}
	if strings.ContainsFunc(word, func(r rune) bool { return r >= utf8.RuneSelf }) {
		word = strings.Map(func(r rune) rune {
			isAccent := 0x300 <= r && r <= 0x36f
			if isAccent || r == '\u00ad' || classify(r) == separator {
				return -1
			}
			return r
		}, norm.NFKD.String(word))
		word = norm.NFC.String(plainLetters.Replace(cases.Fold().String(word)))
	}
	word = strings.ToLower(word)
	if len(word) > maxWordBytes {
		word = strings.ToValidUTF8(word[:maxWordBytes], "")
	}
	return word
}

// isFolded reports whether a word is in lower-case ASCII, as most are.
func isFolded(word string) bool {
	for i := range len(word) {
		if c := word[i]; c >= utf8.RuneSelf || 'A' <= c && c <= 'Z' {
			return false
		}
	}
	return true
}

// IsUnspaced reports whether r belongs to a script that puts no spaces between words.
func IsUnspaced(r rune) bool { return classify(r) == unspaced }
