package encoder

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

// agree runs each set of kernels and the plain ones on copies of x, and compares all of x,
// so that a write outside the part in use shows too.
func agree(t *testing.T, x []float32, tolerance float64, run func(k kernels, x []float32)) {
	t.Helper()
	want := slices.Clone(x)
	run(plainKernels, want)
	for i, k := range availableKernels() {
		got := slices.Clone(x)
		run(k, got)
		if diff := cmp.Diff(want, got, cmpopts.EquateApprox(tolerance, tolerance)); diff != "" {
			t.Fatalf("-plain +set %d:\n%s", i, diff)
		}
	}
}

func noise(rng *rand.Rand, n int, spread float64) []float32 {
	x := make([]float32, n)
	for i := range x {
		x[i] = float32(rng.NormFloat64() * spread)
	}
	return x
}

func TestMultiplyAgreesWithPlain(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for rows := 1; rows <= 20; rows++ {
		for _, cols := range []int{16, 48, 384} {
			inStride := cols + rng.IntN(9)
			outStride := panelWidth + rng.IntN(9)
			in := matrix{values: noise(rng, rows*inStride, 1), rows: rows, cols: cols, stride: inStride}
			panel := noise(rng, cols*panelWidth, 1)
			bias := noise(rng, panelWidth, 1)
			agree(t, noise(rng, (rows+1)*outStride, 1), 1e-4, func(k kernels, out []float32) {
				k.multiply(matrix{values: out, rows: rows, cols: panelWidth, stride: outStride}, in, panel, bias)
			})
		}
	}
}

func TestRowKernelsAgreeWithPlain(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	for _, n := range []int{16, 48, 384} {
		for _, spread := range []float64{0, 0.01, 1, 5, 100, 1e6} {
			x := noise(rng, n+panelWidth, spread)
			y := noise(rng, n, spread)
			gain := noise(rng, n, 1)
			bias := noise(rng, n, 1)
			agree(t, x, 2e-6, func(k kernels, x []float32) { k.gelu(x[:n]) })
			agree(t, x, 1e-5, func(k kernels, x []float32) { k.addNorm(x[:n], y, gain, bias, 1e-5) })
			x[n-1] = masked
			agree(t, x, 1e-6, func(k kernels, x []float32) { k.softmax(x[:n], 0.2) })
		}
	}
}

func TestRotateAndQuantizeAgreeWithPlain(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 3))
	for _, n := range []int{64, 384, 1536} {
		for _, spread := range []float64{0, 1e-6, 1, 1e6} {
			x := noise(rng, n+blockSize, spread)
			agree(t, x, 0, func(k kernels, x []float32) { k.rotate(x[:n], x[:n]) })
			agree(t, x, 0, func(k kernels, x []float32) {
				codes := make([]byte, len(x))
				x[0], x[1] = k.quantize(codes[:n], x[:n])
				for i, code := range codes[2:] {
					x[2+i] = float32(code)
				}
			})
		}
	}
}

// denseOf returns a block's worth of outputs, with the given rotated weights.
func denseOf(inputs int, weights func(output int) []float32) dense {
	d := newDense(inputs, blockSize)
	d.weights = make([]byte, inputs*blockSize)
	for j := range blockSize {
		d.setOutput(j, weights(j), float32(j))
	}
	return d
}

func TestMultiplyCodesAgreesWithPlain(t *testing.T) {
	rng := rand.New(rand.NewPCG(4, 4))
	for rows := 1; rows <= 20; rows++ {
		for _, cols := range []int{64, 384} {
			d := denseOf(cols, func(int) []float32 { return noise(rng, cols, 1) })
			var in codeMatrix
			in.reshape(rows, cols)
			for i := range rows {
				in.setRow(&plainKernels, i, noise(rng, cols, 1))
			}
			stride := blockSize + rng.IntN(9)
			agree(t, noise(rng, (rows+1)*stride, 1), 1e-5, func(k kernels, out []float32) {
				k.multiplyCodes(matrix{values: out, rows: rows, cols: blockSize, stride: stride}, &in, d)
			})
		}
	}
}

// The worst input for an output is the highest code wherever its weight has one sign.
func TestNoInputOverflowsARun(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 5))
	for _, mean := range []float32{0, 1, -1, 100, -100} {
		var in codeMatrix
		in.reshape(2*blockSize, blockSize)
		d := denseOf(blockSize, func(j int) []float32 {
			weights := noise(rng, blockSize, 1)
			for i := range weights {
				weights[i] += mean
				row := 2*j + int(math.Float32bits(weights[i])>>31)
				in.row(row)[i], in.grids[row] = maxCode, grid{step: 1}
			}
			return weights
		})
		var out matrix
		out.reshape(len(in.grids), blockSize)
		agree(t, out.values, 1e-5, func(k kernels, values []float32) {
			out.values = values
			k.multiplyCodes(out, &in, d)
		})
	}
}

func TestDenseSurvivesAnOutlier(t *testing.T) {
	const inputs = 384
	rng := rand.New(rand.NewPCG(6, 6))
	k := fastestKernels()
	x := noise(rng, inputs, 1)
	x[7] = 100 // unrotated, it would leave the rest about eight codes
	var want [blockSize]float32
	d := denseOf(inputs, func(j int) []float32 {
		weights := noise(rng, inputs, 1/math.Sqrt(inputs))
		want[j] = float32(j)
		for i, w := range weights {
			want[j] += w * x[i]
		}
		k.rotate(weights, weights)
		return weights
	})
	var in codeMatrix
	var out matrix
	in.reshape(1, inputs)
	out.reshape(1, blockSize)
	in.setRow(&k, 0, x)
	k.multiplyCodes(out, &in, d)
	if diff := cmp.Diff(want[:], out.values, cmpopts.EquateApprox(0, 0.2)); diff != "" {
		t.Errorf("-exact +dense:\n%s", diff)
	}
}
