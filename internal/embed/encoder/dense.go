package encoder

import "math"

// The dense layers multiply in integers. Two measures make that both fast and close to float32.
//
// First, a few channels of BERT's activations are many times larger than the rest. Quantised as
// they are, they would use up the range and leave the others only a few distinct values. So inputs
// and weights are both rotated first. That spreads a large channel over its block, and does not
// change their product.
//
// Second, AVX2 multiplies bytes into 16-bit sums, and widening those to 32 bits costs as much as
// the multiplication. So inputs get 7 bits, and weights get a scale at which a run of 16 inputs
// can be summed before widening, without overflow.
const (
	// blockSize is how many values are rotated together.
	blockSize = 64
	// maxCode is the largest quantised input. It reads the same as a signed and as an unsigned byte.
	maxCode = 127
	// quad is how many inputs of one output lie together in a panel: a 32-bit lane.
	quad = 4
	// runSize is how many inputs are summed before widening. The first halves of
	// their quads share one 16-bit sum, and the second halves another.
	runSize = 16
	// maxRunWeight bounds the total of the weights of one sign in such a sum. It leaves room for
	// rounding each weight up by a half.
	maxRunWeight = math.MaxInt16/maxCode - runSize/4
)

// A grid maps the codes of one row back to values: low + step·code.
type grid struct{ low, step float32 }

// A codeMatrix is a quantised matrix: its rows are rotated, and rounded to codes from 0 to maxCode.
type codeMatrix struct {
	codes   []byte
	grids   []grid // one for each row
	cols    int
	rotated []float32 // scratch space for one row
}

// reshape reuses m's memory where it can, and leaves the values undefined.
func (m *codeMatrix) reshape(rows, cols int) {
	*m = codeMatrix{codes: resize(m.codes, rows*cols), grids: resize(m.grids, rows), cols: cols, rotated: resize(m.rotated, cols)}
}

func (m *codeMatrix) row(i int) []byte { return m.codes[i*m.cols:][:m.cols] }

// setRow rotates and quantises x into row i.
func (m *codeMatrix) setRow(k *kernels, i int, x []float32) {
	k.rotate(m.rotated, x[:m.cols])
	m.grids[i].low, m.grids[i].step = k.quantize(m.row(i), m.rotated)
}

// A dense is a fully connected layer, x·W + bias, with W rotated and rounded to signed bytes.
type dense struct {
	inputs int
	// weights has a panel for every panelWidth outputs. A panel has the first quad
	// of each of its outputs, then the second of each, and so on.
	weights []byte
	columns []columns // one for each panel
}

// columns has the factors that turn a panel's integer sums into outputs. The assembly depends on this layout.
type columns struct{ Scale, Total, Bias [panelWidth]float32 }

func (c *columns) output(j int, g grid, sum int32) float32 {
	return g.low*c.Total[j] + c.Bias[j] + float32(sum)*g.step*c.Scale[j]
}

// newDense returns a layer of the given shape. Its weights are not allocated yet.
func newDense(inputs, outputs int) dense {
	return dense{inputs: inputs, columns: make([]columns, outputs/panelWidth)}
}

func (d *dense) outputs() int { return len(d.columns) * panelWidth }

func (d *dense) panel(i int) []byte {
	return d.weights[i*panelWidth*d.inputs:][:panelWidth*d.inputs]
}

// slice returns the part of d that makes count outputs from first on. Both must be multiples of panelWidth.
func (d *dense) slice(first, count int) dense {
	return dense{
		inputs:  d.inputs,
		weights: d.weights[first*d.inputs:][:count*d.inputs],
		columns: d.columns[first/panelWidth:][:count/panelWidth],
	}
}

// setOutput quantises and stores the weights of one output. They must be rotated already.
func (d *dense) setOutput(output int, weights []float32, bias float32) {
	panel := d.panel(output / panelWidth)
	column := output % panelWidth
	scale := weightScale(weights)
	total := 0
	for i, w := range weights {
		code := int(math.RoundToEven(float64(w / scale)))
		panel[(i/quad*panelWidth+column)*quad+i%quad] = byte(code)
		total += code
	}
	scale /= blockSize // Rotating both sides has multiplied their product by blockSize.
	c := &d.columns[output/panelWidth]
	c.Scale[column] = scale
	c.Total[column] = scale * float32(total)
	c.Bias[column] = bias
}

// weightScale returns the finest step at which every weight fits in a byte, and
// no input can make a run overflow.
func weightScale(weights []float32) float32 {
	var largest, heaviest float64
	for ; len(weights) > 0; weights = weights[runSize:] {
		for _, first := range [...]int{0, quad / 2} {
			var sum, size float64
			for i := first; i < runSize; i += quad {
				a := float64(weights[i])
				b := float64(weights[i+1])
				sum += a + b
				size += math.Abs(a) + math.Abs(b)
				largest = max(largest, max(math.Abs(a), math.Abs(b)))
			}
			heaviest = max(heaviest, (size+math.Abs(sum))/2) // the larger of the positive and the negative total
		}
	}
	return float32(max(largest/math.MaxInt8, heaviest/maxRunWeight, tiny))
}
