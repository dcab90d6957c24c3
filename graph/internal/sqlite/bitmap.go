package sqlite

import (
	"encoding/binary"
	"iter"
	"maps"
	"math/bits"
	"slices"
)

// A bitmap is a set of row numbers. It has a segment for each range of numbers that is in use.
type bitmap map[int64]*segment

// A segment has a bit for each of segmentSize adjacent numbers, and a word for each block of them.
type segment [segmentSize / blockSize]uint64

const (
	blockSize   = 64
	segmentSize = 4096
)

// These round down for negative numbers too, which division would not.
func segmentOf(n int64) int64 { return n >> 12 }
func blockOf(n int64) int64   { return n >> 6 }
func bitOf(n int64) uint64    { return 1 << (n & (blockSize - 1)) }
func wordOf(n int64) int64    { return (n & (segmentSize - 1)) / blockSize }

func (s *segment) add(n int64)    { s[wordOf(n)] |= bitOf(n) }
func (s *segment) remove(n int64) { s[wordOf(n)] &^= bitOf(n) }

// encodedWordSize is that of a word's index in its segment, and the word.
const encodedWordSize = 1 + 8

// encode leaves out the words that are 0, since most tags have few memories.
func (s *segment) encode() []byte {
	var encoded []byte
	for i, word := range s {
		if word != 0 {
			encoded = append(encoded, byte(i))
			encoded = binary.LittleEndian.AppendUint64(encoded, word)
		}
	}
	return encoded
}

// decodeSegment skips what [segment.encode] cannot have written, and leaves it to an inspection to report.
func decodeSegment(encoded []byte) *segment {
	s := &segment{}
	for ; len(encoded) >= encodedWordSize; encoded = encoded[encodedWordSize:] {
		if int(encoded[0]) < len(s) {
			s[encoded[0]] = binary.LittleEndian.Uint64(encoded[1:])
		}
	}
	return s
}

// segment returns the segment with an index, and adds it if b has none.
func (b bitmap) segment(index int64) *segment {
	if b[index] == nil {
		b[index] = &segment{}
	}
	return b[index]
}

// word returns the bits of the block that a number is in.
func (b bitmap) word(n int64) uint64 {
	s := b[segmentOf(n)]
	if s == nil {
		return 0
	}
	return s[wordOf(n)]
}

func (b bitmap) add(n int64)      { b.segment(segmentOf(n)).add(n) }
func (b bitmap) has(n int64) bool { return b.word(n)&bitOf(n) != 0 }

// addAll adds the numbers of other to b.
func (b bitmap) addAll(other bitmap) {
	for index, theirs := range other {
		ours := b.segment(index)
		for i, word := range theirs {
			ours[i] |= word
		}
	}
}

// removeAll takes the numbers of other out of b.
func (b bitmap) removeAll(other bitmap) {
	for index, theirs := range other {
		ours := b.segment(index)
		for i, word := range theirs {
			ours[i] &^= word
		}
	}
}

// keepOnly takes the numbers that other lacks out of b.
func (b bitmap) keepOnly(other bitmap) {
	for index, ours := range b {
		theirs := other[index]
		if theirs == nil {
			delete(b, index)
			continue
		}
		for i, word := range theirs {
			ours[i] &= word
		}
	}
}

func (b bitmap) count() int {
	n := 0
	for _, s := range b {
		for _, word := range s {
			n += bits.OnesCount64(word)
		}
	}
	return n
}

// all yields the numbers in rising order.
func (b bitmap) all() iter.Seq[int64] {
	return func(yield func(int64) bool) {
		for _, index := range slices.Sorted(maps.Keys(b)) {
			for offset := range b[index].offsets() {
				if !yield(index*segmentSize + int64(offset)) {
					return
				}
			}
		}
	}
}

// offsets yields the place of each number within the segment, in rising order.
func (s *segment) offsets() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, word := range s {
			for ; word != 0; word &= word - 1 {
				if !yield(i*blockSize + bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}
