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

// product holds the registers of multiplyAsm. Strides are in bytes.
type product struct {
	out, outStride Register
	in, inStride   Register
	panel, end     Register
	bias           Register
}

func multiply() {
	p := beginProduct("multiplyAsm")
	tiles(tileRows, p.tile)
	finish()
}

func beginProduct(name string) product {
	TEXT(name, NOSPLIT, "func(out *float32, outStride int, in *float32, inStride, rows, cols int, panel, bias *float32)")
	Pragma("noescape")
	p := product{
		out: param("out"), outStride: param("outStride"),
		in: param("in"), inStride: param("inStride"),
		panel: param("panel"), end: param("cols"),
		bias: param("bias"),
	}
	SHLQ(U8(2), p.outStride)
	SHLQ(U8(2), p.inStride)
	IMUL3Q(U8(panelRowBytes), p.end, p.end)
	ADDQ(p.panel, p.end)
	return p
}

// tiles covers the parameter rows with tiles of the given height, and a lower one.
func tiles(height int, tile func(n int)) {
	rows := param("rows")
	Label("whole")
	CMPQ(rows, U8(height))
	JLT(LabelRef("rest"))
	tile(height)
	SUBQ(U8(height), rows)
	JMP(LabelRef("whole"))

	Label("rest")
	for n := 1; n < height; n++ {
		skip := fmt.Sprintf("not%d", n)
		CMPQ(rows, U8(n))
		JNE(LabelRef(skip))
		tile(n)
		Label(skip)
	}
}

// reachRows returns the addresses of n rows, and the new pointers that they go by: one
// for every three rows.
func reachRows(n int, first, stride Register) (rows []Mem, pointers []Register) {
	for i := 0; i < n; i += 3 {
		pointer := GP64()
		if i == 0 {
			MOVQ(first, pointer)
		} else {
			LEAQ(rows[i-1], pointer)
			ADDQ(stride, pointer)
		}
		rows = append(rows,
			Mem{Base: pointer},
			Mem{Base: pointer, Index: stride, Scale: 1},
			Mem{Base: pointer, Index: stride, Scale: 2},
		)
		pointers = append(pointers, pointer)
	}
	return rows, pointers
}

// tile computes the next n rows, and moves in and out past them.
func (p product) tile(n int) {
	sums := make([][2]VecVirtual, n)
	for i := range sums {
		sums[i] = loadPair(Mem{Base: p.bias})
	}

	p.eachInput(n, func(inputs []Mem, weights Mem) {
		w := loadPair(weights)
		for i, sum := range sums {
			x := YMM()
			VBROADCASTSS(inputs[i], x)
			VFMADD231PS(w[0], x, sum[0])
			VFMADD231PS(w[1], x, sum[1])
		}
	})
	for _, sum := range sums {
		VMOVUPS(sum[0], Mem{Base: p.out})
		VMOVUPS(sum[1], Mem{Base: p.out, Disp: vectorBytes})
		p.nextRow()
	}
}

// eachInput runs body for each column of the next n rows, with that column's values and its row of the panel.
func (p product) eachInput(n int, body func(inputs []Mem, weights Mem)) {
	weights := GP64()
	MOVQ(p.panel, weights)
	rows, pointers := reachRows(n, p.in, p.inStride)

	loop := fmt.Sprintf("tile%d", n)
	Label(loop)
	for k := range unroll {
		inputs := make([]Mem, n)
		for i := range inputs {
			inputs[i] = rows[i].Offset(k * floatBytes)
		}
		body(inputs, Mem{Base: weights, Disp: k * panelRowBytes})
	}
	for _, pointer := range pointers {
		ADDQ(U8(unroll*floatBytes), pointer)
	}
	ADDQ(U32(unroll*panelRowBytes), weights)
	CMPQ(weights, p.end)
	JNE(LabelRef(loop))
}

func (p product) nextRow() {
	ADDQ(p.outStride, p.out)
	ADDQ(p.inStride, p.in)
}

func loadPair(from Mem) [2]VecVirtual {
	return [2]VecVirtual{load(from), load(from.Offset(vectorBytes))}
}

// wideTileRows gives enough sums to keep both multipliers busy.
const wideTileRows = 9

// multiplyAVX512 is multiply, with a row of the panel in one register.
func multiplyAVX512() {
	p := beginProduct("multiplyAVX512")
	tiles(wideTileRows, p.wideTile)
	finish()
}

func (p product) wideTile(n int) {
	sums := make([]VecVirtual, n)
	for i := range sums {
		sums[i] = ZMM()
		VMOVUPS(Mem{Base: p.bias}, sums[i])
	}
	p.eachInput(n, func(inputs []Mem, weights Mem) {
		w := ZMM()
		VMOVUPS(weights, w)
		for i, sum := range sums {
			VFMADD231PS_BCST(inputs[i], w, sum)
		}
	})
	for _, sum := range sums {
		VMOVUPS(sum, Mem{Base: p.out})
		p.nextRow()
	}
}
