// Package int8vec stores vectors as signed bytes, a quarter of their size as floats, and multiplies them.
package int8vec

import "math"

// lane is how many bytes the assembly multiplies at once.
const lane = 16

// A Vector is signed bytes and one scale. Each byte times Scale is about the original value,
// and cosines stay within 0.01.
type Vector struct {
	Bytes []byte  `json:"bytes,omitempty"`
	Scale float32 `json:"scale,omitempty"`
}

// Quantize rounds values to signed bytes.
func Quantize(values []float32) Vector {
	var peak float32
	for _, x := range values {
		peak = max(peak, x, -x)
	}
	v := Vector{Bytes: make([]byte, len(values)), Scale: peak / math.MaxInt8}
	for i, x := range values {
		v.Bytes[i] = byte(int8(math.Round(float64(x / v.Scale))))
	}
	return v
}

// Cosine compares two vectors of unit length. It is 0 if they have different numbers of values,
// which a search can meet while another process changes the model.
func (v Vector) Cosine(w Vector) float32 {
	if len(v.Bytes) != len(w.Bytes) {
		return 0
	}
	return min(1, max(-1, float32(Dot(v.Bytes, w.Bytes))*v.Scale*w.Scale))
}

// CosineOfSigns estimates the cosine of two vectors from how many of their values differ in sign.
// That share of the values is about their angle, as a share of π.
func CosineOfSigns(differing, values int) float64 {
	return math.Cos(math.Pi * float64(differing) / float64(values))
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
