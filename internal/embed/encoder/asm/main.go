// Command asm generates the encoder's amd64 kernels. It is a module of its own,
// so that Skein does not depend on avo. Run it with go generate.
package main

import (
	"fmt"
	"log"
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

const (
	floatBytes  = 4
	lanes       = 8
	vectorBytes = lanes * floatBytes
)

func main() {
	ConstraintExpr("!purego")
	multiplyCodes()
	multiplyCodesVNNI()
	rotate()
	quantize()
	multiply()
	multiplyAVX512()
	gelu()
	softmax()
	addNorm()
	Generate()
}

var vectors = map[string]Mem{}

// vector returns a vector in memory, which it defines when first asked for.
func vector(name string, bits [lanes]uint32) Mem {
	if _, ok := vectors[name]; !ok {
		vectors[name] = GLOBL(name, RODATA|NOPTR)
		for lane, b := range bits {
			DATA(lane*floatBytes, U32(b))
		}
	}
	return vectors[name]
}

func repeated(b uint32) Mem {
	return vector(fmt.Sprintf("x%08x", b), [lanes]uint32{b, b, b, b, b, b, b, b})
}

// constant has value in every lane.
func constant(value float32) Mem { return repeated(math.Float32bits(value)) }

// shortOnes has 1 in every 16-bit lane.
func shortOnes() Mem { return repeated(1<<16 | 1) }

// alternating has span lanes of 1, then as many of −1, and so on.
func alternating(span int) Mem {
	var bits [lanes]uint32
	for lane := range bits {
		bits[lane] = math.Float32bits(float32(1 - lane/span%2*2))
	}
	return vector(fmt.Sprintf("signs%d", span), bits)
}

func param(name string) Register { return Load(Param(name), GP64()) }

func load(from Op) VecVirtual {
	v := YMM()
	VMOVUPS(from, v)
	return v
}

func zero() VecVirtual {
	v := YMM()
	VXORPS(v, v, v)
	return v
}

// broadcast returns a float32 parameter in every lane.
func broadcast(param string) VecVirtual {
	v := YMM()
	address, err := Param(param).Resolve()
	if err != nil {
		log.Fatal(err)
	}
	VBROADCASTSS(address.Addr, v)
	return v
}

// reduce folds the lanes of v with op, and leaves the result in all of them.
func reduce(op func(...Op), v VecVirtual) {
	other := YMM()
	VPERM2F128(U8(1), v, v, other)
	op(other, v, v)
	for _, order := range []U8{0b01_00_11_10, 0b10_11_00_01} {
		VPERMILPS(order, v, other)
		op(other, v, v)
	}
}

// polynomial evaluates c[0] + c[1]·x + c[2]·x² + … by Horner's rule.
func polynomial(x VecVirtual, c ...float32) VecVirtual {
	sum := load(constant(c[len(c)-1]))
	for i := len(c) - 2; i >= 0; i-- {
		VFMADD213PS(constant(c[i]), x, sum)
	}
	return sum
}

// A slice is a []float32 parameter.
type slice struct{ base, length Register }

func loadSlice(param string) slice {
	return slice{Load(Param(param).Base(), GP64()), Load(Param(param).Len(), GP64())}
}

func (s slice) at(index Register) Mem {
	return Mem{Base: s.base, Index: index, Scale: floatBytes}
}

// each runs body with the index of every vector of s, which is not empty.
func (s slice) each(label string, body func(index Register)) { s.every(lanes, label, body) }

// every is like each, for steps of any number of values.
func (s slice) every(step int, label string, body func(index Register)) {
	index := GP64()
	XORQ(index, index)
	Label(label)
	body(index)
	ADDQ(U8(step), index)
	CMPQ(index, s.length)
	JLT(LabelRef(label))
}

func finish() {
	VZEROUPPER()
	RET()
}
