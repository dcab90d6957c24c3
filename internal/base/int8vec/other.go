//go:build !(amd64 || arm64) || purego

package int8vec

const hasAssembly = false

func productAsm(_, _ []byte) int32 { panic("int8vec: no assembly") }
