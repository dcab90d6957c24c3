//go:build (amd64 || arm64) && !purego

package encoder

// multiplyCodesChecked makes the bounds checks that the assembly does not.
func multiplyCodesChecked(out matrix, in *codeMatrix, panel []byte, c *columns) {
	rows := len(in.grids)
	_, _, _ = out.row(rows - 1)[panelWidth-1], in.row(rows-1), panel[in.cols*panelWidth-1]
	multiplyCodesAsm(&out.values[0], out.stride, &in.codes[0], rows, in.cols, &in.grids[0].low, &panel[0], &c.Scale[0])
}

// multiplyChecked makes the bounds checks that the assembly does not.
func multiplyChecked(out, in matrix, panel, bias []float32) {
	_, _ = out.row(in.rows - 1)[panelWidth-1], in.row(in.rows-1)
	_, _ = panel[in.cols*panelWidth-1], bias[panelWidth-1]
	multiplyAsm(&out.values[0], out.stride, &in.values[0], in.stride, in.rows, in.cols, &panel[0], &bias[0])
}
