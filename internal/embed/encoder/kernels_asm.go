//go:build (amd64 || arm64) && !purego

package encoder

// byPanels makes a multiplyCodes of assembly that takes so many panels at once, and adds
// the bounds checks that the assembly does not make.
func byPanels(
	panels int, kernel func(out *float32, outStride int, in *byte, rows, cols int, grids *float32, panel *byte, columns *float32),
) func(matrix, *codeMatrix, dense) {
	return func(out matrix, in *codeMatrix, d dense) {
		rows := len(in.grids)
		_, _, _ = out.row(rows - 1)[d.outputs()-1], in.row(rows-1), d.weights[in.cols*d.outputs()-1]
		for i := 0; i < len(d.columns); i += panels {
			_ = d.columns[i+panels-1]
			kernel(&out.values[i*panelWidth], out.stride, &in.codes[0], rows, in.cols, &in.grids[0].low, &d.panel(i)[0], &d.columns[i].Scale[0])
		}
	}
}

// multiplyChecked makes the bounds checks that the assembly does not.
func multiplyChecked(out, in matrix, panel, bias []float32) {
	_, _ = out.row(in.rows - 1)[panelWidth-1], in.row(in.rows-1)
	_, _ = panel[in.cols*panelWidth-1], bias[panelWidth-1]
	multiplyAsm(&out.values[0], out.stride, &in.values[0], in.stride, in.rows, in.cols, &panel[0], &bias[0])
}
