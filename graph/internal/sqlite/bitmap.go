package sqlite

import (
	"iter"
	"maps"
	"math/bits"
	"slices"
)

// blockSize is how many row numbers share one word of a bitmap.
const blockSize = 64

// A bitmap is a set of row numbers: for each block, a word with a bit for each number.
type bitmap map[int64]uint64

func blockOf(n int64) int64 { return n >> 6 }
func bitOf(n int64) uint64  { return 1 << (n & (blockSize - 1)) }

func (b bitmap) add(n int64)      { b[blockOf(n)] |= bitOf(n) }
func (b bitmap) has(n int64) bool { return b[blockOf(n)]&bitOf(n) != 0 }

// addAll adds the numbers of other to b.
func (b bitmap) addAll(other bitmap) {
	for block, word := range other {
		b[block] |= word
	}
}

// removeAll takes the numbers of other out of b.
func (b bitmap) removeAll(other bitmap) {
	for block, word := range other {
		if b[block]&word != 0 {
			b[block] &^= word
		}
	}
}

// and returns the numbers that are in both.
func (b bitmap) and(other bitmap) bitmap {
	if len(other) < len(b) {
		return other.and(b)
	}
	both := make(bitmap, len(b))
	for block, word := range b {
		if shared := word & other[block]; shared != 0 {
			both[block] = shared
		}
	}
	return both
}

func (b bitmap) count() int {
	n := 0
	for _, word := range b {
		n += bits.OnesCount64(word)
	}
	return n
}

// all yields the numbers in rising order.
func (b bitmap) all() iter.Seq[int64] {
	return func(yield func(int64) bool) {
		for _, block := range slices.Sorted(maps.Keys(b)) {
			for word := b[block]; word != 0; word &= word - 1 {
				if !yield(block*blockSize + int64(bits.TrailingZeros64(word))) {
					return
				}
			}
		}
	}
}
