//go:build (amd64 || arm64) && !purego

package int8vec

import (
	"runtime"

	"golang.org/x/sys/cpu"
)

var hasAssembly = runtime.GOARCH == "arm64" || cpu.X86.HasAVX2

// productAsm returns the dot product. The length must be a positive multiple of lane.
//
//go:noescape
func productAsm(a, b []byte) int32
