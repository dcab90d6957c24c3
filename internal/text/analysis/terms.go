package analysis

import (
	"hash/maphash"
	"iter"
	"strings"
	"sync"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
)

// A Token is one word of a text.
type Token struct {
	// At and End are the word's byte offsets.
	At, End int
	// Word is folded. Term is its stem, or "" for a stop word.
	Word, Term string
	// IsStopWord is true even for one that has a term, because it is written as an acronym.
	IsStopWord bool
}

// Tokens yields each word of text.
func Tokens(text string) iter.Seq[Token] {
	return func(yield func(Token) bool) {
		known := memos.Get().(*memo)
		defer memos.Put(known)
		for at, written := range split(text) {
			word, term := known.read(written)
			if word == "" {
				continue
			}
			t := Token{At: at, End: min(at+len(written), len(text)), Word: word, Term: term}
			t.IsStopWord = term == "" || written[0] != word[0] && stopWords[word]
			if !yield(t) {
				return
			}
		}
	}
}

// Terms yields the stem of each word of text that is not a stop word, with the
// word's byte offset.
func Terms(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for t := range Tokens(text) {
			if t.Term != "" && !yield(t.At, t.Term) {
				return
			}
		}
	}
}

// A memo caches the terms of words as they are written. Mail repeats itself, and folding and
// stemming would otherwise be most of an import's work. Each word has one possible slot, so a
// look-up touches memory once, where a map would touch it three times.
type memo [1 << 16]struct {
	written    shortWord
	word, term string
}

// A shortWord is a word padded with zero bytes. Longer words are not cached.
type shortWord [16]byte

var (
	memos    = sync.Pool{New: func() any { return new(memo) }}
	memoSeed = maphash.MakeSeed()
)

func (m *memo) read(written string) (word, term string) {
	var short shortWord
	if copy(short[:], written) < len(written) {
		return read(written)
	}
	slot := &m[maphash.String(memoSeed, written)%uint64(len(m))]
	if slot.written != short {
		slot.written = short
		slot.word, slot.term = read(written)
	}
	return slot.word, slot.term
}

// read folds and stems a word. A stop word has no term.
func read(written string) (word, term string) {
	word = fold(strings.Clone(written)) // The memo must not keep the whole text alive.
	if stopWords[word] && !isAcronym(written) {
		return word, ""
	}
	return word, stem(word)
}

// TermOf returns the term of a word as it is written, or "" for a stop word.
func TermOf(written string) string {
	_, term := read(written)
	return term
}

// isAcronym reports whether a stop word is meant as a name, as WHO and IT are. AND, OR and NOT
// are not: they are operators of the query language.
func isAcronym(written string) bool {
	return len(written) > 1 && written == strings.ToUpper(written) && written != "AND" && written != "OR" && written != "NOT"
}

func stem(word string) string {
	env := snowballstem.NewEnv(word)
	english.Stem(env)
	return env.Current()
}

// Stop words carry an English sentence's grammar and none of its topic. "May"
// and "Will" are left in, being a month and a name.
var stopWords = func() map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(`
		a an the this that these those some any each such
		i me my we our you your he him his she her it its they them their there here
		am is are was were be been being do does did doing have has had having
		can could would should shall might must
		and or but nor if then than so as because while also just very too not no
		of to in on at by for from with about into onto
		what which who whom whose when where why how whether
		s t m ll re ve didn doesn isn wasn aren couldn wouldn shouldn`) {
		set[word] = true
	}
	return set
}()

// IsStopWord reports whether a folded word is one.
func IsStopWord(word string) bool { return stopWords[word] }

// HasTerms reports whether text has a word that is not a stop word.
func HasTerms(text string) bool {
	for range Terms(text) {
		return true
	}
	return false
}
