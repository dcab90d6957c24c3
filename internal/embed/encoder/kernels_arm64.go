//go:build !purego

package encoder

import "golang.org/x/sys/cpu"

func availableKernels() []kernels {
	k := kernels{
		rotate: rotateNEON, quantize: quantizeNEON, multiplyCodes: multiplyCodes,
		multiply: checked(multiplyAsm), gelu: geluNEON, softmax: softmaxNEON, addNorm: addNorm,
	}
	if cpu.ARM64.HasASIMDDP {
		k.multiplyCodes = byPanels(1, multiplyCodesAsm)
	}
	return []kernels{k}
}

// multiplyCodesAsm needs SDOT. The rest are base ARMv8.
//
//go:noescape
func multiplyCodesAsm(out *float32, outStride int, in *byte, rows, cols int, grids *float32, panel *byte, columns *float32)

//go:noescape
func multiplyAsm(out *float32, outStride int, in *float32, inStride, rows, cols int, panel, bias *float32)

//go:noescape
func rotateNEON(out, x []float32)

//go:noescape
func quantizeNEON(codes []byte, x []float32) (low, step float32)

//go:noescape
func geluNEON(x []float32)

//go:noescape
func softmaxNEON(x []float32, scale float32)
