package encoder

import (
	"iter"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// A wordPiece is BERT's splitter. It takes the longest piece at each step.
type wordPiece struct {
	pieces       map[string]int32
	unknown      int32
	continuation string // marks a piece within a word

	maxWordRunes                          int
	splitChinese, stripAccents, lowerCase bool
}

func (w *wordPiece) appendIDs(ids []int32, text string, enough int) []int32 {
	for word := range w.words(text) {
		ids = w.appendPieces(ids, word)
		if len(ids) >= enough {
			break
		}
	}
	return ids
}

// words yields the normalised words of text, each valid until the next. A
// punctuation mark is a word of its own.
func (w *wordPiece) words(text string) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		var word []byte
		var closed bool // The word is a punctuation mark, so nothing may be added to it.
		for r := range w.normalized(text) {
			space := unicode.IsSpace(r)
			alone := isPunctuation(r)
			if len(word) > 0 && (closed || space || alone) {
				if !yield(word) {
					return
				}
				word = word[:0]
			}
			if !space {
				word = utf8.AppendRune(word, r)
				closed = alone
			}
		}
		if len(word) > 0 {
			yield(word)
		}
	}
}

// normalized yields the runes of text as the vocabulary spells them.
func (w *wordPiece) normalized(text string) iter.Seq[rune] {
	return func(yield func(rune) bool) {
		var runes []rune
		for _, r := range text {
			runes = w.appendNormalized(runes[:0], r)
			for _, r := range runes {
				if !yield(r) {
					return
				}
			}
		}
	}
}

func (w *wordPiece) appendNormalized(runes []rune, r rune) []rune {
	switch {
	case isIgnored(r):
		return runes
	case w.splitChinese && isChinese(r):
		runes = append(runes, ' ') // Each ideograph is a word of its own.
		runes = w.appendStripped(runes, r)
		return append(runes, ' ')
	default:
		return w.appendStripped(runes, r)
	}
}

func (w *wordPiece) appendStripped(runes []rune, r rune) []rune {
	if !w.stripAccents || r < utf8.RuneSelf || !unicode.Is(decomposable, r) {
		return w.appendCased(runes, r)
	}
	for _, part := range norm.NFD.String(string(r)) {
		if !isAccent(part) {
			runes = w.appendCased(runes, part)
		}
	}
	return runes
}

func (w *wordPiece) appendCased(runes []rune, r rune) []rune {
	switch {
	case !w.lowerCase:
		return append(runes, r)
	case r == 'İ': // the one letter whose lower case is two runes
		return append(runes, 'i', '\u0307')
	default:
		return append(runes, unicode.ToLower(r))
	}
}

// appendPieces cuts word into the longest piece at each step. If some part of it matches no
// piece, the whole word is unknown.
func (w *wordPiece) appendPieces(ids []int32, word []byte) []int32 {
	if utf8.RuneCount(word) > w.maxWordRunes {
		return append(ids, w.unknown)
	}
	start := len(ids)
	for prefix := ""; len(word) > 0; prefix = w.continuation {
		id, size := w.longestPiece(prefix, word)
		if size == 0 {
			return append(ids[:start], w.unknown)
		}
		ids = append(ids, id)
		word = word[size:]
	}
	return ids
}

// longestPiece returns the longest start of word that is in the vocabulary when prefix is put before it.
func (w *wordPiece) longestPiece(prefix string, word []byte) (id int32, size int) {
	key := append(append(make([]byte, 0, 128), prefix...), word...)
	for size = len(word); size > 0; size-- {
		if id, ok := w.pieces[string(key[:len(prefix)+size])]; ok {
			return id, size
		}
	}
	return 0, 0
}
