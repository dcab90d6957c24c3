package encoder

import (
	"math"
	"slices"
)

// tiny stands in for a step of zero, so that dividing by it is harmless.
const tiny = 1e-30

// kernels are the inner loops, for one kind of CPU. The length of every slice and row is a positive
// multiple of panelWidth. For the first three kernels it is also a multiple of blockSize.
type kernels struct {
	// rotate sets each block of out to the Walsh–Hadamard transform of that of x,
	// which is a rotation that also multiplies lengths by √blockSize.
	rotate func(out, x []float32)
	// quantize rounds x to codes, on the grid that runs from x's smallest to its largest value.
	quantize func(codes []byte, x []float32) (low, step float32)
	// multiplyCodes applies d to each row of in, and writes the result to the same row of out.
	multiplyCodes func(out matrix, in *codeMatrix, d dense)

	// multiply sets out, which has panelWidth columns, to in·panel + bias.
	multiply func(out, in matrix, panel, bias []float32)
	// gelu replaces each x with x·Φ(x), where Φ is the normal distribution function.
	gelu func(x []float32)
	// softmax replaces x with the softmax of scale·x. The scale is positive.
	softmax func(x []float32, scale float32)
	// addNorm replaces x with the layer normalisation of x + y.
	addNorm func(x, y, gain, bias []float32, epsilon float32)
}

// plainKernels run on any CPU. The tests compare the others with them.
var plainKernels = kernels{
	rotate: rotate, quantize: quantize, multiplyCodes: multiplyCodes,
	multiply: multiply, gelu: gelu, softmax: softmax, addNorm: addNorm,
}

func fastestKernels() kernels { return availableKernels()[0] }

func rotate(out, x []float32) {
	copy(out, x)
	for span := 1; span < blockSize; span *= 2 {
		for first := 0; first < len(x); first += 2 * span {
			for i := first; i < first+span; i++ {
				out[i], out[i+span] = out[i]+out[i+span], out[i]-out[i+span]
			}
		}
	}
}

func quantize(codes []byte, x []float32) (low, step float32) {
	low = slices.Min(x)
	step = max((slices.Max(x)-low)/maxCode, tiny)
	scale := 1 / step
	for i, v := range x {
		codes[i] = byte(math.RoundToEven(float64((v - low) * scale)))
	}
	return low, step
}

func multiplyCodes(out matrix, in *codeMatrix, d dense) {
	for i := range d.columns {
		multiplyPanel(out.sliceCols(i*panelWidth, panelWidth), in, d.panel(i), &d.columns[i])
	}
}

// multiplyPanel does two rows at once, one in each half of an int64.
func multiplyPanel(out matrix, in *codeMatrix, panel []byte, c *columns) {
	for upper := 0; upper < len(in.grids); upper += 2 {
		lower := min(upper+1, len(in.grids)-1)
		for j, both := range sumTwoRows(in.row(upper), in.row(lower), panel) {
			sum := int32(both)
			out.row(upper)[j] = c.output(j, in.grids[upper], sum)
			out.row(lower)[j] = c.output(j, in.grids[lower], int32((both-int64(sum))>>32))
		}
	}
}

func sumTwoRows(a, b, panel []byte) (sums [panelWidth]int64) {
	pair := func(i int) int64 { return int64(a[i]) | int64(b[i])<<32 }
	for i := 0; i < len(a); i += quad {
		x0 := pair(i)
		x1 := pair(i + 1)
		x2 := pair(i + 2)
		x3 := pair(i + 3)
		w := (*[quad * panelWidth]byte)(panel[i*panelWidth:])
		for j := range sums {
			sums[j] += x0*int64(int8(w[quad*j])) + x1*int64(int8(w[quad*j+1])) +
				x2*int64(int8(w[quad*j+2])) + x3*int64(int8(w[quad*j+3]))
		}
	}
	return sums
}

func multiply(out, in matrix, panel, bias []float32) {
	// Eight sums in separate variables stay in registers. An array would not.
	const step = 8
	for i := range in.rows {
		for j := 0; j < panelWidth; j += step {
			b := bias[j:][:step]
			s0 := b[0]
			s1 := b[1]
			s2 := b[2]
			s3 := b[3]
			s4 := b[4]
			s5 := b[5]
			s6 := b[6]
			s7 := b[7]
			for k, x := range in.row(i) {
				w := (*[step]float32)(panel[k*panelWidth+j:])
				s0 += x * w[0]
				s1 += x * w[1]
				s2 += x * w[2]
				s3 += x * w[3]
				s4 += x * w[4]
				s5 += x * w[5]
				s6 += x * w[6]
				s7 += x * w[7]
			}
			*(*[step]float32)(out.row(i)[j:]) = [step]float32{s0, s1, s2, s3, s4, s5, s6, s7}
		}
	}
}

func gelu(x []float32) {
	for i, v := range x {
		x[i] = v * float32(1+math.Erf(float64(v)/math.Sqrt2)) / 2
	}
}

func softmax(x []float32, scale float32) {
	peak := slices.Max(x)
	var sum float32
	for i, v := range x {
		x[i] = float32(math.Exp(float64((v - peak) * scale)))
		sum += x[i]
	}
	for i := range x {
		x[i] /= sum
	}
}

func addNorm(x, y, gain, bias []float32, epsilon float32) {
	var sum, squares float32
	for i := range x {
		x[i] += y[i]
		sum += x[i]
	}
	mean := sum / float32(len(x))
	for i := range x {
		x[i] -= mean
		squares += x[i] * x[i]
	}
	scale := float32(1 / math.Sqrt(float64(squares/float32(len(x))+epsilon)))
	for i := range x {
		x[i] = x[i]*scale*gain[i] + bias[i]
	}
}
