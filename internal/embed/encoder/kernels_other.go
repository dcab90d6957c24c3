//go:build !(amd64 || arm64) || purego

package encoder

func availableKernels() []kernels { return []kernels{plainKernels} }
