package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// These mirror dense.go.
const (
	blockSize    = 64
	maxCode      = 127
	quad         = 4
	runSize      = 16
	tiny         = 1e-30
	gridBytes    = 2 * floatBytes
	columnsBytes = 3 * panelRowBytes
)

// A tile of 3 rows by 2 vectors has 6 narrow sums and 6 wide ones. With a row of
// the panel, an input and a product, they fill the 16 registers.
const codeTileRows = 3

// codeProduct holds the registers of a kernel that multiplies codes.
type codeProduct struct {
	out, outStride  Register // in bytes
	in, cols, grids Register
	panel, end      Register
	panelBytes      Register
	columns         Register
	// ahead runs through the next panels, a cache line for every turn of the
	// inner loop. Weights exceed the caches, and so arrive while these are used.
	ahead    Register
	aheadEnd Mem
}

func beginCodeProduct(name string, panels int) codeProduct {
	TEXT(name, NOSPLIT, "func(out *float32, outStride int, in *byte, rows, cols int, grids *float32, panel *byte, columns *float32)")
	Pragma("noescape")
	p := codeProduct{
		out: param("out"), outStride: param("outStride"),
		in: param("in"), cols: param("cols"), grids: param("grids"),
		panel: param("panel"), end: GP64(), panelBytes: GP64(),
		columns: param("columns"),
		ahead:   GP64(), aheadEnd: AllocLocal(8),
	}
	SHLQ(U8(2), p.outStride)
	IMUL3Q(U8(2*lanes), p.cols, p.panelBytes)
	LEAQ(Mem{Base: p.panel, Index: p.panelBytes, Scale: 1}, p.end)
	LEAQ(Mem{Base: p.panel, Index: p.panelBytes, Scale: uint8(2 * panels)}, p.ahead)
	MOVQ(p.ahead, p.aheadEnd)
	LEAQ(Mem{Base: p.panel, Index: p.panelBytes, Scale: uint8(panels)}, p.ahead)
	return p
}

func multiplyCodes() {
	p := beginCodeProduct("multiplyCodesAsm", 1)
	tiles(codeTileRows, p.tile)
	finish()
}

// tile computes the next n rows, and moves in, grids and out past them.
func (p codeProduct) tile(n int) {
	sums := make([][2]VecVirtual, n)
	for i := range sums {
		sums[i] = [2]VecVirtual{zero(), zero()}
	}
	p.eachRun(n, func(inputs []Mem, weights Register) { addRun(sums, inputs, weights) })
	for _, sum := range sums {
		p.store(YMM, sum)
	}
}

// eachRun takes the next n rows through the panel, and gives body each run of both.
func (p codeProduct) eachRun(n int, body func(inputs []Mem, weights Register)) {
	weights := GP64()
	MOVQ(p.panel, weights)
	inputs, pointers := reachRows(n, p.in, p.cols)

	loop := fmt.Sprintf("tile%d", n)
	Label(loop)
	PREFETCHT1(Mem{Base: p.ahead})
	body(inputs, weights)
	ADDQ(U8(panelRowBytes), p.ahead)
	for _, pointer := range pointers {
		ADDQ(U8(runSize), pointer)
	}
	ADDQ(U32(runSize/quad*panelRowBytes), weights)
	CMPQ(weights, p.end)
	JNE(LabelRef(loop))

	// Go round again rather than further ahead, which would evict what is in use.
	CMPQ(p.ahead, p.aheadEnd)
	CMOVQEQ(p.end, p.ahead)
}

// addRun sums a run's products in 16 bits, and only then widens them.
func addRun(sums [][2]VecVirtual, inputs []Mem, weights Register) {
	narrow := make([][2]VecVirtual, len(sums))
	for k := range runSize / quad {
		w := loadPair(Mem{Base: weights, Disp: k * panelRowBytes})
		for i := range narrow {
			x := YMM()
			VPBROADCASTD(inputs[i].Offset(k*quad), x)
			for j := range w {
				product := YMM()
				VPMADDUBSW(w[j], x, product)
				if k == 0 {
					narrow[i][j] = product
				} else {
					VPADDW(product, narrow[i][j], narrow[i][j])
				}
			}
		}
	}
	ones := load(shortOnes())
	for i := range narrow {
		for j, v := range narrow[i] {
			VPMADDWD(ones, v, v)
			VPADDD(v, sums[i][j], sums[i][j])
		}
	}
}

// store writes one row's sum·step·Scale + low·Total + Bias, and moves to the next row.
func (p codeProduct) store(register func() VecVirtual, sum [2]VecVirtual) {
	low := register()
	step := register()
	VBROADCASTSS(Mem{Base: p.grids}, low)
	VBROADCASTSS(Mem{Base: p.grids, Disp: floatBytes}, step)
	for j, v := range sum {
		at := j * int(v.Size())
		scale := Mem{Base: p.columns, Disp: at/panelRowBytes*columnsBytes + at%panelRowBytes}
		total := scale.Offset(panelRowBytes)
		bias := scale.Offset(2 * panelRowBytes)
		VCVTDQ2PS(v, v)
		VMULPS(step, v, v)
		out := register()
		VMOVUPS(bias, out)
		VFMADD231PS(total, low, out)
		VFMADD231PS(scale, v, out)
		VMOVUPS(out, Mem{Base: p.out, Disp: at})
	}
	ADDQ(p.outStride, p.out)
	ADDQ(p.cols, p.in)
	ADDQ(U8(gridBytes), p.grids)
}

// rotate holds a block in 8 registers. Three of its six rounds of sums and
// differences are within a register, and three between them.
func rotate() {
	TEXT("rotateAVX2", NOSPLIT, "func(out, x []float32)")
	Pragma("noescape")
	out := loadSlice("out")
	x := loadSlice("x")
	signs := []VecVirtual{load(alternating(1)), load(alternating(2)), load(alternating(4))}
	x.every(blockSize, "block", func(i Register) {
		block := make([]VecVirtual, blockSize/lanes)
		for j := range block {
			v := load(x.at(i).Offset(j * vectorBytes))
			other := YMM()
			VPERMILPS(U8(0b10_11_00_01), v, other)
			VFMADD213PS(other, signs[0], v)
			VPERMILPS(U8(0b01_00_11_10), v, other)
			VFMADD213PS(other, signs[1], v)
			VPERM2F128(U8(1), v, v, other)
			VFMADD213PS(other, signs[2], v)
			block[j] = v
		}
		for span := 1; span < len(block); span *= 2 {
			for j := range block {
				if j&span == 0 {
					difference := YMM()
					VSUBPS(block[j+span], block[j], difference)
					VADDPS(block[j+span], block[j], block[j])
					block[j+span] = difference
				}
			}
		}
		for j, v := range block {
			VMOVUPS(v, out.at(i).Offset(j*vectorBytes))
		}
	})
	finish()
}

func quantize() {
	TEXT("quantizeAVX2", NOSPLIT, "func(codes []byte, x []float32) (low, step float32)")
	Pragma("noescape")
	codes := loadSlice("codes")
	x := loadSlice("x")
	low := load(Mem{Base: x.base})
	step := load(Mem{Base: x.base})
	x.each("bounds", func(i Register) {
		VMINPS(x.at(i), low, low)
		VMAXPS(x.at(i), step, step)
	})
	reduce(VMINPS, low)
	reduce(VMAXPS, step)
	VSUBPS(low, step, step)
	VDIVPS(constant(maxCode), step, step)
	VMAXPS(constant(tiny), step, step)

	// Packing works on each half of a register apart, which order undoes.
	scale := reciprocal(step)
	order := load(vector("packOrder", [lanes]uint32{0, 4, 1, 5, 2, 6, 3, 7}))
	x.every(vectorBytes, "round", func(i Register) {
		var v [floatBytes]VecVirtual
		for j := range v {
			v[j] = load(x.at(i).Offset(j * vectorBytes))
			VSUBPS(low, v[j], v[j])
			VMULPS(scale, v[j], v[j])
			VCVTPS2DQ(v[j], v[j])
		}
		VPACKSSDW(v[1], v[0], v[0])
		VPACKSSDW(v[3], v[2], v[2])
		VPACKUSWB(v[2], v[0], v[0])
		VPERMD(v[0], order, v[0])
		VMOVUPS(v[0], Mem{Base: codes.base, Index: i, Scale: 1})
	})
	VZEROUPPER()
	Store(low.AsX(), Return("low"))
	Store(step.AsX(), Return("step"))
	RET()
}
