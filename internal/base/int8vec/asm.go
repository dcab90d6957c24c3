//go:build (amd64 || arm64) && !purego

package int8vec

import (
	"runtime"

	"golang.org/x/sys/cpu"
)

var hasAssembly = runtime.GOARCH == "arm64" || cpu.X86.HasAVX2

// productAsm needs one or more whole lanes.
//
//go:noescape
func productAsm(a, b []byte) int32
