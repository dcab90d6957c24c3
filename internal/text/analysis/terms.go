package analysis

import (
	"hash/maphash"
	"iter"
	"strings"
	"sync"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
)

// Terms yields the stem of each word of text that is not a stop word, with the
// word's byte offset.
func Terms(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		known := memos.Get().(*memo)
		defer memos.Put(known)
		for at, word := range split(text) {
			if term := known.term(word); term != "" && !yield(at, term) {
				return
			}
		}
	}
}

// A memo caches the terms of words as they are written. Mail repeats itself, and folding and
// stemming would otherwise be most of an import's work. Each word has one possible slot, so a
// look-up touches memory once, where a map would touch it three times.
type memo [1 << 16]struct {
	written shortWord
	term    string
}

// A shortWord is a word padded with zero bytes. Longer words are not cached.
type shortWord [16]byte

var (
	memos    = sync.Pool{New: func() any { return new(memo) }}
	memoSeed = maphash.MakeSeed()
)

func (m *memo) term(written string) string {
	var short shortWord
	if copy(short[:], written) < len(written) {
		return termOf(written)
	}
	slot := &m[maphash.String(memoSeed, written)%uint64(len(m))]
	if slot.written != short {
		slot.written = short
		slot.term = termOf(written)
	}
	return slot.term
}

// termOf folds and stems a word. It returns "" for a stop word.
func termOf(written string) string {
	word := fold(strings.Clone(written)) // The memo must not keep the whole text alive.
	if stopWords[word] && !isAcronym(written) {
		return ""
	}
	return stem(word)
}

// isAcronym reports whether a stop word is meant as a name, as WHO and IT are. AND, OR and NOT
// are not: people type them as search operators out of habit.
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
