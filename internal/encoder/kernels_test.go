package encoder

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

// agree runs both sets of kernels on copies of x, and compares all of x, so that a
// write outside the part in use shows too.
func agree(t *testing.T, x []float32, tolerance float64, run func(k kernels, x []float32)) {
	t.Helper()
	got, want := slices.Clone(x), slices.Clone(x)
	run(fastestKernels(), got)
	run(plainKernels, want)
	if diff := cmp.Diff(want, got, cmpopts.EquateApprox(tolerance, tolerance)); diff != "" {
		t.Fatalf("-plain +fastest:\n%s", diff)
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
			inStride, outStride := cols+rng.IntN(9), panelWidth+rng.IntN(9)
			in := matrix{values: noise(rng, rows*inStride, 1), rows: rows, cols: cols, stride: inStride}
			panel, bias := noise(rng, cols*panelWidth, 1), noise(rng, panelWidth, 1)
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
			x, y := noise(rng, n+panelWidth, spread), noise(rng, n, spread)
			gain, bias := noise(rng, n, 1), noise(rng, n, 1)
			agree(t, x, 2e-6, func(k kernels, x []float32) { k.gelu(x[:n]) })
			agree(t, x, 1e-5, func(k kernels, x []float32) { k.addNorm(x[:n], y, gain, bias, 1e-5) })
			x[n-1] = masked
			agree(t, x, 1e-6, func(k kernels, x []float32) { k.softmax(x[:n], 0.2) })
		}
	}
}
