package encoder

// panelWidth is how many outputs the multiplication kernel makes at once: two
// AVX2 registers, or one cache line.
const panelWidth = 16

// A linear computes x·W + bias in float32. Attention uses it, with the text's own keys or values
// as W. W is packed in panels of panelWidth columns, each row-major, which is the order in which
// the kernel reads it.
type linear struct {
	inputs int
	panels []float32
	bias   []float32 // one for each output
}

// reshape reuses l's memory where it can, and sets all weights and biases to zero.
func (l *linear) reshape(inputs, outputs int) {
	*l = linear{inputs: inputs, panels: resize(l.panels, inputs*outputs), bias: resize(l.bias, outputs)}
	clear(l.panels)
	clear(l.bias)
}

// panel returns the panel that begins at the given output.
func (l *linear) panel(output int) []float32 {
	return l.panels[output*l.inputs:][:panelWidth*l.inputs]
}

// apply computes each row of out from the same row of in.
func (l *linear) apply(k *kernels, out, in matrix) {
	for first := 0; first < len(l.bias); first += panelWidth {
		k.multiply(out.sliceCols(first, panelWidth), in, l.panel(first), l.bias[first:][:panelWidth])
	}
}

// pack copies m, which has panelWidth columns, into the first rows of a panel.
func pack(panel []float32, m matrix) {
	for i := range m.rows {
		copy(panel[i*panelWidth:], m.row(i))
	}
}

// packTransposed copies the rows of m into the first columns of a panel. It moves four values at a
// time through arrays, which saves bounds checks.
func packTransposed(panel []float32, m matrix) {
	for j := range m.rows {
		row := m.row(j)
		for i := 0; i < len(row); i += 4 {
			x := (*[4]float32)(row[i:])
			column := (*[3*panelWidth + 1]float32)(panel[i*panelWidth+j:])
			column[0] = x[0]
			column[panelWidth] = x[1]
			column[2*panelWidth] = x[2]
			column[3*panelWidth] = x[3]
		}
	}
}
