package dot

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

func noise(n int) []byte {
	b := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{byte(n)}).Read(b)
	return b
}

func TestRowsAgreeWithPlain(t *testing.T) {
	for _, size := range []int{0, 1, 15, 16, 17, 100, 384} {
		for count := range 5 {
			query, rows := noise(size), noise(count*size + 1)[1:]
			const untouched = 7
			scores := []int32{untouched, untouched, untouched, untouched, untouched}
			Rows(scores[:count], query, rows)
			for i, got := range scores {
				want := int32(untouched)
				if i < count {
					want = plain(query, rows[i*size:])
				}
				if got != want {
					t.Errorf("row %d of %d, of %d bytes: got %d, want %d", i, count, size, got, want)
				}
			}
		}
	}
}

func TestExtremesDoNotSaturate(t *testing.T) {
	const size = 1<<17 - 1
	lowest, highest := bytes.Repeat([]byte{0x80}, size), bytes.Repeat([]byte{0x7F}, size)
	var got [2]int32
	Rows(got[:], lowest, append(highest, lowest...))
	if want := [2]int32{-128 * 127 * size, 128 * 128 * size}; got != want {
		t.Errorf("got %d, want %d", got, want)
	}
}

func BenchmarkRows(b *testing.B) {
	const count, size = 20_000, 384
	scores, query, rows := make([]int32, count), noise(size), noise(count*size)
	b.SetBytes(count * size)
	for b.Loop() {
		Rows(scores, query, rows)
	}
}
