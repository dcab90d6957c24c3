//go:build !(amd64 || arm64) || purego

package encoder

func fastestKernels() kernels { return plainKernels }
