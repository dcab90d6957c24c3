//go:build (amd64 || arm64) && !purego

package encoder

// A codesKernel is assembly that multiplies quantised rows with one or more panels.
type codesKernel func(out *float32, outStride int, in *byte, rows, cols int, grids *float32, panel *byte, columns *float32)

// byPanels returns a multiplyCodes that calls kernel for each group of the given number of panels.
// The assembly checks no bounds, so this first reads the last element of each argument.
func byPanels(panels int, kernel codesKernel) func(matrix, *codeMatrix, dense) {
	return func(out matrix, in *codeMatrix, d dense) {
		rows := len(in.grids)
		_ = out.row(rows - 1)[d.outputs()-1]
		_ = in.row(rows - 1)
		_ = d.weights[in.cols*d.outputs()-1]
		for i := 0; i < len(d.columns); i += panels {
			_ = d.columns[i+panels-1]
			kernel(&out.values[i*panelWidth], out.stride,
				&in.codes[0], rows, in.cols, &in.grids[0].low,
				&d.panel(i)[0], &d.columns[i].Scale[0])
		}
	}
}

// A floatKernel is assembly that multiplies rows with one panel.
type floatKernel func(out *float32, outStride int, in *float32, inStride, rows, cols int, panel, bias *float32)

// checked returns a multiply that checks the bounds in the same way, and calls kernel.
func checked(kernel floatKernel) func(out, in matrix, panel, bias []float32) {
	return func(out, in matrix, panel, bias []float32) {
		_ = out.row(in.rows - 1)[panelWidth-1]
		_ = in.row(in.rows - 1)
		_ = panel[in.cols*panelWidth-1]
		_ = bias[panelWidth-1]
		kernel(&out.values[0], out.stride, &in.values[0], in.stride, in.rows, in.cols, &panel[0], &bias[0])
	}
}
