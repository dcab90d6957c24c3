//go:build (amd64 || arm64) && !purego

package dot

import (
	"runtime"

	"golang.org/x/sys/cpu"
)

var hasAssembly = runtime.GOARCH == "arm64" || cpu.X86.HasAVX2

// rowsAsm needs at least one score, and a query of one or more whole lanes.
//
//go:noescape
func rowsAsm(scores []int32, query []byte, rows *byte, stride int)
