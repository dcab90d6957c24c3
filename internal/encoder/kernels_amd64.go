//go:build !purego

package encoder

import "golang.org/x/sys/cpu"

//go:generate go run -C asm . -out ../avx2_amd64.s -stubs ../avx2_amd64.go -pkg encoder

func fastestKernels() kernels {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
		return plainKernels
	}
	return kernels{
		rotate: rotateAVX2, quantize: quantizeAVX2, multiplyCodes: multiplyCodesChecked,
		multiply: multiplyChecked, gelu: geluAVX2, softmax: softmaxAVX2, addNorm: addNormAVX2,
	}
}

// multiplyCodesChecked makes the bounds checks that the assembly does not.
func multiplyCodesChecked(out matrix, in *codeMatrix, panel []byte, c *columns) {
	rows := len(in.grids)
	_, _, _ = out.row(rows - 1)[panelWidth-1], in.row(rows-1), panel[in.cols*panelWidth-1]
	multiplyCodesAVX2(&out.values[0], out.stride, &in.codes[0], rows, in.cols, &in.grids[0].low, &panel[0], &c.Scale[0])
}

// multiplyChecked makes the bounds checks that the assembly does not.
func multiplyChecked(out, in matrix, panel, bias []float32) {
	_, _ = out.row(in.rows - 1)[panelWidth-1], in.row(in.rows-1)
	_, _ = panel[in.cols*panelWidth-1], bias[panelWidth-1]
	multiplyAVX2(&out.values[0], out.stride, &in.values[0], in.stride, in.rows, in.cols, &panel[0], &bias[0])
}
