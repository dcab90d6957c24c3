//go:build !purego

package encoder

import "golang.org/x/sys/cpu"

//go:generate go run -C asm . -out ../avx2_amd64.s -stubs ../avx2_amd64.go -pkg encoder

func fastestKernels() kernels {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
		return plainKernels
	}
	return kernels{multiply: multiplyChecked, gelu: geluAVX2, softmax: softmaxAVX2, addNorm: addNormAVX2}
}

// multiplyChecked makes the bounds checks that the assembly does not.
func multiplyChecked(out, in matrix, panel, bias []float32) {
	_, _ = out.row(in.rows - 1)[panelWidth-1], in.row(in.rows-1)
	_, _ = panel[in.cols*panelWidth-1], bias[panelWidth-1]
	multiplyAVX2(&out.values[0], out.stride, &in.values[0], in.stride, in.rows, in.cols, &panel[0], &bias[0])
}
