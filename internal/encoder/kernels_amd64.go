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
