package gate

import (
	"iter"
	"strings"
)

// A cueSet finds the words of a text that begin with one of its cues, in one pass of a few
// instructions per byte. Regular expressions are a hundred times slower, so the gate runs them
// only where a cue was found.
//
// A cue ignores case. A digit in it matches any digit, and any other character that is not a
// letter matches any such character. A cue has at least stemSize characters, which are its stem.
type cueSet[T any] struct {
	// filter is true at the hash of each stem. It rules out most positions without a map look-up.
	filter [1 << 16]bool
	stems  map[uint32][]cue[T]
}

type cue[T any] struct {
	text  string
	value T
}

const stemSize = 3

// classOf maps a letter to its lower case, every digit to '0', and every other byte to 0.
var classOf = func() (class [256]byte) {
	for c := byte('a'); c <= 'z'; c++ {
		class[c] = c
		class[c-'a'+'A'] = c
	}
	for c := '0'; c <= '9'; c++ {
		class[c] = '0'
	}
	return class
}()

func stemHash(stem uint32) uint16 { return uint16(stem * 0x9E3779B1 >> 16) }

func (s *cueSet[T]) add(text string, value T) {
	var stem uint32
	for i := range stemSize {
		stem = stem<<8 | uint32(classOf[text[i]])
	}
	if s.stems == nil {
		s.stems = map[uint32][]cue[T]{}
	}
	s.filter[stemHash(stem)] = true
	s.stems[stem] = append(s.stems[stem], cue[T]{text: text, value: value})
}

// in yields the offset and the value of each cue in text, in order.
func (s *cueSet[T]) in(text string) iter.Seq2[int, T] {
	return func(yield func(int, T) bool) {
		end, stem := nextStem(&s.filter, text, 0, 0)
		for end > 0 {
			at := end - stemSize
			for _, c := range s.stems[stem] {
				if restMatches(text[at:], c.text) && !yield(at, c.value) {
					return
				}
			}
			end, stem = nextStem(&s.filter, text, end, stem)
		}
	}
}

// nextStem returns the end of the next stem that passes filter, or 0. last holds the classes of
// the last four bytes. A stem has only three, so they equal it only if the first is 0, which
// means that the stem begins a word.
func nextStem(filter *[1 << 16]bool, text string, from int, last uint32) (end int, stem uint32) {
	for i := from; i < len(text); i++ {
		last = last<<8 | uint32(classOf[text[i]])
		if filter[stemHash(last)] {
			return i + 1, last
		}
	}
	return 0, 0
}

// restMatches reports whether text, which begins with a cue's stem, has the rest of the cue too.
func restMatches(text, cue string) bool {
	for i := stemSize; i < len(cue); i++ {
		if i == len(text) {
			return strings.TrimSpace(cue[i:]) == ""
		}
		if classOf[text[i]] != classOf[cue[i]] {
			return false
		}
	}
	return true
}
