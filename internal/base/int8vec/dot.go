// Package int8vec stores vectors as signed bytes, a quarter of their size as floats, and multiplies them.
package int8vec

import "math"

// lane is how many bytes the assembly multiplies at once.
const lane = 16

// Quantize rounds values to signed bytes. Each byte times scale is about the original value.
func Quantize(values []float32) (bytes []byte, scale float32) {
	var peak float32
	for _, x := range values {
		peak = max(peak, x, -x)
	}
	bytes = make([]byte, len(values))
	scale = peak / math.MaxInt8
	for i, x := range values {
		bytes[i] = byte(int8(math.Round(float64(x / scale))))
	}
	return bytes, scale
}

// Dot returns the dot product of two vectors of one length, whose bytes are read
// as int8. It is exact for fewer than 2¹⁷ values.
func Dot(a, b []byte) int32 {
	whole := len(a) / lane * lane
	if !hasAssembly || whole == 0 {
		return productGo(a, b)
	}
	return productAsm(a[:whole], b[:whole]) + productGo(a[whole:], b[whole:])
}

func productGo(a, b []byte) (sum int32) {
	for i, x := range b[:len(a)] {
		sum += int32(int8(a[i])) * int32(int8(x))
	}
	return sum
}
