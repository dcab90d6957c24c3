//go:build !amd64 || purego

package encoder

func fastestKernels() kernels { return plainKernels }
