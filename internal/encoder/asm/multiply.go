package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

const (
	// A tile of 6 rows by 2 vectors has 12 sums. With a row of the panel and two
	// inputs, they fill the 16 registers.
	tileRows      = 6
	panelRowBytes = 2 * vectorBytes
	unroll        = 4
)

// product holds the registers of multiplyAVX2. Strides are in bytes.
type product struct {
	out, outStride Register
	in, inStride   Register
	panel, end     Register
	bias           Register
	// ahead runs through the next panel, a cache line for every turn of the
	// inner loop. Weights exceed the caches, and so arrive while this one is used.
	ahead, aheadEnd Register
}

func multiply() {
	TEXT("multiplyAVX2", NOSPLIT, "func(out *float32, outStride int, in *float32, inStride, rows, cols int, panel, bias *float32)")
	Pragma("noescape")
	p := loadProduct()
	rows := Load(Param("rows"), GP64())

	Label("whole")
	CMPQ(rows, U8(tileRows))
	JLT(LabelRef("rest"))
	p.tile(tileRows)
	SUBQ(U8(tileRows), rows)
	JMP(LabelRef("whole"))

	Label("rest")
	for n := 1; n < tileRows; n++ {
		skip := fmt.Sprintf("not%d", n)
		CMPQ(rows, U8(n))
		JNE(LabelRef(skip))
		p.tile(n)
		Label(skip)
	}
	finish()
}

func loadProduct() product {
	param := func(name string) Register { return Load(Param(name), GP64()) }
	p := product{
		out: param("out"), outStride: param("outStride"),
		in: param("in"), inStride: param("inStride"),
		panel: param("panel"), end: GP64(),
		bias:  param("bias"),
		ahead: GP64(), aheadEnd: GP64(),
	}
	SHLQ(U8(2), p.outStride)
	SHLQ(U8(2), p.inStride)
	size := param("cols")
	IMUL3Q(U8(panelRowBytes), size, size)
	LEAQ(Mem{Base: p.panel, Index: size, Scale: 1}, p.end)
	MOVQ(p.end, p.ahead)
	LEAQ(Mem{Base: p.end, Index: size, Scale: 1}, p.aheadEnd)
	return p
}

// tile computes the next n rows, and moves in and out past them.
func (p product) tile(n int) {
	Commentf("A tile of height %d", n)
	sums := make([][2]VecVirtual, n)
	for i := range sums {
		sums[i] = loadPair(Mem{Base: p.bias})
	}

	// An address can reach three rows from one pointer.
	weights, upper, lower := GP64(), GP64(), GP64()
	MOVQ(p.panel, weights)
	MOVQ(p.in, upper)
	LEAQ(Mem{Base: upper, Index: p.inStride, Scale: 2}, lower)
	ADDQ(p.inStride, lower)
	var inputs []Mem
	for _, base := range []Register{upper, lower} {
		inputs = append(inputs, Mem{Base: base}, Mem{Base: base, Index: p.inStride, Scale: 1}, Mem{Base: base, Index: p.inStride, Scale: 2})
	}

	loop := fmt.Sprintf("tile%d", n)
	Label(loop)
	PREFETCHT1(Mem{Base: p.ahead})
	for k := range unroll {
		w := loadPair(Mem{Base: weights, Disp: k * panelRowBytes})
		for i, sum := range sums {
			x := YMM()
			VBROADCASTSS(inputs[i].Offset(k*floatBytes), x)
			VFMADD231PS(w[0], x, sum[0])
			VFMADD231PS(w[1], x, sum[1])
		}
	}
	ADDQ(U8(panelRowBytes), p.ahead)
	ADDQ(U8(unroll*floatBytes), upper)
	ADDQ(U8(unroll*floatBytes), lower)
	ADDQ(U32(unroll*panelRowBytes), weights)
	CMPQ(weights, p.end)
	JNE(LabelRef(loop))

	for _, sum := range sums {
		VMOVUPS(sum[0], Mem{Base: p.out})
		VMOVUPS(sum[1], Mem{Base: p.out, Disp: vectorBytes})
		ADDQ(p.outStride, p.out)
		ADDQ(p.inStride, p.in)
	}
	// Go round again rather than further ahead, which would evict what is in use.
	CMPQ(p.ahead, p.aheadEnd)
	CMOVQEQ(p.end, p.ahead)
}

func loadPair(from Mem) [2]VecVirtual {
	return [2]VecVirtual{load(from), load(from.Offset(vectorBytes))}
}
