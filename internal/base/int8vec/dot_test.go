package int8vec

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

func TestProductAgreesWithPlain(t *testing.T) {
	for _, size := range []int{0, 1, 15, 16, 17, 100, 384} {
		a := noise(size)
		b := noise(size + 1)[1:]
		if got, want := Dot(a, b), productGo(a, b); got != want {
			t.Errorf("%d bytes: got %d, want %d", size, got, want)
		}
	}
}

func TestExtremesDoNotSaturate(t *testing.T) {
	const size = 1<<17 - 1
	lowest := bytes.Repeat([]byte{0x80}, size)
	highest := bytes.Repeat([]byte{0x7F}, size)
	got := [2]int32{Dot(lowest, highest), Dot(lowest, lowest)}
	if want := [2]int32{-128 * 127 * size, 128 * 128 * size}; got != want {
		t.Errorf("got %d, want %d", got, want)
	}
}

func BenchmarkProduct(b *testing.B) {
	x := noise(384)
	y := noise(384)
	b.SetBytes(int64(len(x)))
	for b.Loop() {
		Dot(x, y)
	}
}
