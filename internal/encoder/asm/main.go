// Command asm generates the encoder's AVX2 kernels. It is a module of its own,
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
	multiply()
	gelu()
	softmax()
	addNorm()
	Generate()
}

var constants = map[float32]Mem{}

// constant returns a vector in memory with value in every lane.
func constant(value float32) Mem {
	if _, ok := constants[value]; !ok {
		bits := math.Float32bits(value)
		constants[value] = GLOBL(fmt.Sprintf("f%08x", bits), RODATA|NOPTR)
		for lane := range lanes {
			DATA(lane*floatBytes, U32(bits))
		}
	}
	return constants[value]
}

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
func (s slice) each(label string, body func(index Register)) {
	index := GP64()
	XORQ(index, index)
	Label(label)
	body(index)
	ADDQ(U8(lanes), index)
	CMPQ(index, s.length)
	JLT(LabelRef(label))
}

func finish() {
	VZEROUPPER()
	RET()
}
