//go:build !(amd64 || arm64) || purego

package dot

const hasAssembly = false

func rowsAsm([]int32, []byte, *byte, int) { panic("dot: no assembly") }
