package encoder

import "math"

// The layers' weights multiply in integers. Two measures make that both fast and
// close to float32.
//
// A few channels of BERT's activations are many times the size of the rest, and
// would leave them only a few codes. So inputs and weights are both rotated first,
// which spreads such a channel over its block and leaves their product as it was.
//
// AVX2 multiplies bytes into 16-bit sums, and widening those costs as much again.
// So inputs get 7 bits, and weights a scale at which a whole run fits in 16 bits.
const (
	// blockSize is how many values are rotated together.
	blockSize = 64
	// maxCode is the highest input. It is the same as a signed or an unsigned byte.
	maxCode = 127
	// quad is how many inputs of one output lie together in a panel: a 32-bit lane.
	quad = 4
	// runSize is how many inputs are summed before widening. The first halves of
	// their quads share one 16-bit sum, and the second halves another.
	runSize = 16
	// maxRunWeight bounds the weights of one sign in such a sum, before each is
	// rounded by up to a half.
	maxRunWeight = math.MaxInt16/maxCode - runSize/4
)

// A grid says what the codes of a row stand for: low + step·code.
type grid struct{ low, step float32 }

// A codeMatrix holds rotated rows as codes from 0 to maxCode.
type codeMatrix struct {
	codes   []byte
	grids   []grid // one for each row
	cols    int
	rotated []float32
}

// reshape reuses m's memory where it can, and leaves the values undefined.
func (m *codeMatrix) reshape(rows, cols int) {
	*m = codeMatrix{codes: resize(m.codes, rows*cols), grids: resize(m.grids, rows), cols: cols, rotated: resize(m.rotated, cols)}
}

func (m *codeMatrix) row(i int) []byte { return m.codes[i*m.cols:][:m.cols] }

func (m *codeMatrix) setRow(k *kernels, i int, x []float32) {
	k.rotate(m.rotated, x[:m.cols])
	m.grids[i].low, m.grids[i].step = k.quantize(m.row(i), m.rotated)
}

// A dense is the map x·W + bias, with W rotated and rounded to signed bytes.
type dense struct {
	inputs int
	// weights has a panel for every panelWidth outputs. A panel has the first quad
	// of each of its outputs, then the second of each, and so on.
	weights []byte
	columns []columns // one for each panel
}

// columns turn a panel's integer sums into outputs. The assembly knows this layout.
type columns struct{ Scale, Total, Bias [panelWidth]float32 }

func (c *columns) output(j int, g grid, sum int32) float32 {
	return g.low*c.Total[j] + c.Bias[j] + float32(sum)*g.step*c.Scale[j]
}

// newDense returns a shape, without room for its weights.
func newDense(inputs, outputs int) dense {
	return dense{inputs: inputs, columns: make([]columns, outputs/panelWidth)}
}

func (d *dense) outputs() int { return len(d.columns) * panelWidth }

func (d *dense) panel(i int) []byte {
	return d.weights[i*panelWidth*d.inputs:][:panelWidth*d.inputs]
}

// slice returns the map to some of the outputs, which are whole panels.
func (d *dense) slice(first, count int) dense {
	return dense{d.inputs, d.weights[first*d.inputs:][:count*d.inputs], d.columns[first/panelWidth:][:count/panelWidth]}
}

// setOutput takes an output's weights, already rotated.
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
	scale /= blockSize // what rotating both sides multiplies their product by
	c := &d.columns[output/panelWidth]
	c.Scale[column], c.Total[column], c.Bias[column] = scale, scale*float32(total), bias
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
				sum = sum + (a + b)
				size = size + (math.Abs(a) + math.Abs(b))
				largest = max(largest, max(math.Abs(a), math.Abs(b)))
			}
			heaviest = max(heaviest, (size+math.Abs(sum))/2) // the weights of the heavier sign
		}
	}
	return float32(max(largest/math.MaxInt8, heaviest/maxRunWeight, tiny))
}
