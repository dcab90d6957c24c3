package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// gelu uses formula 26.2.19 of Abramowitz and Stegun: for x ≥ 0, the normal
// distribution's tail 1 − Φ(x) is p(x)⁻¹⁶/2, to within 1.5e-7. By symmetry,
// x·Φ(x) is max(x, 0) − |x|·tail(|x|).
func gelu() {
	TEXT("geluAVX2", NOSPLIT, "func(x []float32)")
	Pragma("noescape")
	x := loadSlice("x")
	zeros := zero()
	x.each("loop", func(i Register) {
		v := load(x.at(i))
		abs := YMM()
		VSUBPS(v, zeros, abs)
		VMAXPS(v, abs, abs)
		p := polynomial(abs, 1, 0.0498673470, 0.0211410061, 0.0032776263, 0.0000380036, 0.0000488906, 0.0000053830)
		for range 4 {
			VMULPS(p, p, p)
		}
		VDIVPS(p, abs, p)
		VMAXPS(zeros, v, v)
		VFNMADD231PS(constant(0.5), p, v)
		VMOVUPS(v, x.at(i))
	})
	finish()
}

func softmax() {
	TEXT("softmaxAVX2", NOSPLIT, "func(x []float32, scale float32)")
	Pragma("noescape")
	x := loadSlice("x")
	scale := broadcast("scale")
	VMULPS(constant(math.Log2E), scale, scale)

	peak := load(Mem{Base: x.base})
	x.each("peak", func(i Register) { VMAXPS(x.at(i), peak, peak) })
	reduce(VMAXPS, peak)

	sum := zero()
	x.each("exponentiate", func(i Register) {
		v := load(x.at(i))
		VSUBPS(peak, v, v)
		VMULPS(scale, v, v)
		v = exp2(v)
		VADDPS(v, sum, sum)
		VMOVUPS(v, x.at(i))
	})
	reduce(VADDPS, sum)

	share := reciprocal(sum)
	x.each("divide", func(i Register) {
		v := YMM()
		VMULPS(x.at(i), share, v)
		VMOVUPS(v, x.at(i))
	})
	finish()
}

// exp2 returns 2ˣ for x ≤ 0, and overwrites x. The nearest integer goes into
// the exponent's bits, and a Taylor series covers the rest.
func exp2(x VecVirtual) VecVirtual {
	const (
		floor        = -64 // too small to matter, yet far from the slow denormal numbers
		mantissaBits = 23
		degree       = 6
	)
	VMAXPS(constant(floor), x, x)
	whole := YMM()
	rounded := YMM()
	VCVTPS2DQ(x, whole)
	VCVTDQ2PS(whole, rounded)
	VSUBPS(rounded, x, x)

	series := []float32{1}
	for n := 1; n <= degree; n++ {
		series = append(series, series[n-1]*math.Ln2/float32(n))
	}
	power := polynomial(x, series...)
	VPSLLD(U8(mantissaBits), whole, whole)
	VPADDD(whole, power, power)
	return power
}

func addNorm() {
	TEXT("addNormAVX2", NOSPLIT, "func(x, y, gain, bias []float32, epsilon float32)")
	Pragma("noescape")
	x := loadSlice("x")
	y := loadSlice("y")
	gain := loadSlice("gain")
	bias := loadSlice("bias")
	count := zero()
	VCVTSI2SSQ(x.length, count.AsX(), count.AsX())
	VBROADCASTSS(count.AsX(), count)

	mean := zero()
	x.each("add", func(i Register) {
		v := load(x.at(i))
		VADDPS(y.at(i), v, v)
		VADDPS(v, mean, mean)
		VMOVUPS(v, x.at(i))
	})
	reduce(VADDPS, mean)
	VDIVPS(count, mean, mean)

	spread := zero()
	x.each("centre", func(i Register) {
		v := load(x.at(i))
		VSUBPS(mean, v, v)
		VFMADD231PS(v, v, spread)
		VMOVUPS(v, x.at(i))
	})
	reduce(VADDPS, spread)
	VDIVPS(count, spread, spread)
	VADDPS(broadcast("epsilon"), spread, spread)
	VSQRTPS(spread, spread)

	scale := reciprocal(spread)
	x.each("scale", func(i Register) {
		v := YMM()
		VMULPS(x.at(i), scale, v)
		VFMADD213PS(bias.at(i), load(gain.at(i)), v)
		VMOVUPS(v, x.at(i))
	})
	finish()
}

func reciprocal(v VecVirtual) VecVirtual {
	r := load(constant(1))
	VDIVPS(v, r, r)
	return r
}
