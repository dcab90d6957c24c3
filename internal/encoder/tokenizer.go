package encoder

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// A tokenizer gives the ids that Hugging Face's BERT tokenizer gives. It reads
// a text only as far as the model will.
type tokenizer struct {
	pieces               map[string]int32
	added                []addedToken // longest first
	first, last, unknown int32
	continuation         string // marks a piece within a word

	maxWordRunes, maxTokens               int
	splitChinese, stripAccents, lowerCase bool
}

func (t *tokenizer) tokenize(text string) []int32 {
	room := t.maxTokens - 1 // the last id has its place
	ids := []int32{t.first}
	for text != "" && len(ids) < room {
		plain, token, rest := t.cutAdded(text)
		for word := range t.words(plain) {
			if ids = t.appendPieces(ids, word); len(ids) >= room {
				break
			}
		}
		if token != nil {
			ids = append(ids, token.ID)
		}
		text = rest
	}
	return append(ids[:min(len(ids), room)], t.last)
}

// cutAdded cuts text around its first added token, if it has one.
func (t *tokenizer) cutAdded(text string) (before string, token *addedToken, after string) {
	before = text
	for i := range t.added {
		if b, a, ok := strings.Cut(text, t.added[i].Content); ok && len(b) < len(before) {
			before, token, after = b, &t.added[i], a
		}
	}
	return before, token, after
}

// words yields the normalised words of text, each valid until the next. A
// punctuation mark is a word of its own.
func (t *tokenizer) words(text string) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		var word []byte
		var closed bool // word can take no more
		for r := range t.normalized(text) {
			space, alone := unicode.IsSpace(r), isPunctuation(r)
			if len(word) > 0 && (closed || space || alone) {
				if !yield(word) {
					return
				}
				word = word[:0]
			}
			if !space {
				word, closed = utf8.AppendRune(word, r), alone
			}
		}
		if len(word) > 0 {
			yield(word)
		}
	}
}

// normalized yields the runes of text as the vocabulary spells them.
func (t *tokenizer) normalized(text string) iter.Seq[rune] {
	return func(yield func(rune) bool) {
		var runes []rune
		for _, r := range text {
			runes = t.appendNormalized(runes[:0], r)
			for _, r := range runes {
				if !yield(r) {
					return
				}
			}
		}
	}
}

func (t *tokenizer) appendNormalized(runes []rune, r rune) []rune {
	switch {
	case isIgnored(r):
		return runes
	case t.splitChinese && isChinese(r):
		return append(t.appendStripped(append(runes, ' '), r), ' ')
	default:
		return t.appendStripped(runes, r)
	}
}

func (t *tokenizer) appendStripped(runes []rune, r rune) []rune {
	if !t.stripAccents || r < utf8.RuneSelf || !unicode.Is(decomposable, r) {
		return t.appendCased(runes, r)
	}
	for _, part := range norm.NFD.String(string(r)) {
		if !isAccent(part) {
			runes = t.appendCased(runes, part)
		}
	}
	return runes
}

func (t *tokenizer) appendCased(runes []rune, r rune) []rune {
	switch {
	case !t.lowerCase:
		return append(runes, r)
	case r == 'İ': // the one letter whose lower case is two runes
		return append(runes, 'i', '\u0307')
	default:
		return append(runes, unicode.ToLower(r))
	}
}

// appendPieces spells word with the longest piece at each step. A word that
// cannot be spelt to its end is unknown as a whole.
func (t *tokenizer) appendPieces(ids []int32, word []byte) []int32 {
	if utf8.RuneCount(word) > t.maxWordRunes {
		return append(ids, t.unknown)
	}
	start := len(ids)
	for prefix := ""; len(word) > 0; prefix = t.continuation {
		id, size := t.longestPiece(prefix, word)
		if size == 0 {
			return append(ids[:start], t.unknown)
		}
		ids, word = append(ids, id), word[size:]
	}
	return ids
}

// longestPiece returns the longest start of word that is a piece behind prefix.
func (t *tokenizer) longestPiece(prefix string, word []byte) (id int32, size int) {
	key := append(append(make([]byte, 0, 128), prefix...), word...)
	for size = len(word); size > 0; size-- {
		if id, ok := t.pieces[string(key[:len(prefix)+size])]; ok {
			return id, size
		}
	}
	return 0, 0
}
