package gate

import (
	"iter"
	"strings"
)

// A cueSet finds the words that begin in certain ways, in one pass of a few
// instructions a byte. Regular expressions are a hundred times slower, so they run
// only where a cue points.
//
// A cue ignores case, all its digits stand for any digit, and all its other marks for
// whatever ends a word. It has at least stemSize characters.
type cueSet[T any] struct {
	filter [1 << 16]bool // by a stem's hash
	stems  map[uint32][]cue[T]
}

type cue[T any] struct {
	text  string
	value T
}

const stemSize = 3

// classOf gives the bytes that a cue takes for equal one value, which is 0 outside words.
var classOf = func() (class [256]byte) {
	for c := byte('a'); c <= 'z'; c++ {
		class[c], class[c-'a'+'A'] = c, c
	}
	for c := '0'; c <= '9'; c++ {
		class[c] = '0'
	}
	return class
}()

func hash(stem uint32) uint16 { return uint16(stem * 0x9E3779B1 >> 16) }

func (s *cueSet[T]) add(text string, value T) {
	var stem uint32
	for i := range stemSize {
		stem = stem<<8 | uint32(classOf[text[i]])
	}
	if s.stems == nil {
		s.stems = map[uint32][]cue[T]{}
	}
	s.filter[hash(stem)], s.stems[stem] = true, append(s.stems[stem], cue[T]{text, value})
}

// in yields the offset and the value of each cue in text, in order.
func (s *cueSet[T]) in(text string) iter.Seq2[int, T] {
	return func(yield func(int, T) bool) {
		for end, stem := next(&s.filter, text, 0, 0); end > 0; end, stem = next(&s.filter, text, end, stem) {
			for _, c := range s.stems[stem] {
				if at := end - stemSize; hasCue(text[at:], c.text) && !yield(at, c.value) {
					return
				}
			}
		}
	}
}

// next returns the end of the next stem that passes filter, or 0. The last four
// bytes equal a stem only if the first of them is outside a word.
func next(filter *[1 << 16]bool, text string, from int, last uint32) (end int, stem uint32) {
	for i := from; i < len(text); i++ {
		last = last<<8 | uint32(classOf[text[i]])
		if filter[hash(last)] {
			return i + 1, last
		}
	}
	return 0, 0
}

func hasCue(text, cue string) bool {
	for i := stemSize; i < len(cue); i++ {
		if i == len(text) {
			return strings.TrimSpace(cue[i:]) == ""
		} else if classOf[text[i]] != classOf[cue[i]] {
			return false
		}
	}
	return true
}
