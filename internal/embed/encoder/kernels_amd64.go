//go:build !purego

package encoder

import "golang.org/x/sys/cpu"

//go:generate go run -C asm . -out ../generated_amd64.s -stubs ../generated_amd64.go -pkg encoder

// availableKernels returns the kernels that this CPU can run, the fastest first.
func availableKernels() []kernels {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
		return []kernels{plainKernels}
	}
	avx2 := kernels{
		rotate: rotateAVX2, quantize: quantizeAVX2, multiplyCodes: byPanels(1, multiplyCodesAsm),
		multiply: checked(multiplyAsm), gelu: geluAVX2, softmax: softmaxAVX2, addNorm: addNormAVX2,
	}
	if !cpu.X86.HasAVX512VNNI {
		return []kernels{avx2}
	}
	vnni := avx2
	vnni.multiplyCodes = byPanels(2, multiplyCodesVNNI)
	vnni.multiply = checked(multiplyAVX512)
	return []kernels{vnni, avx2}
}
