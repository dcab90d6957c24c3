//go:build !unix

package dovecottest

import "os/exec"

func isolate(*exec.Cmd) {}

func kill(server *exec.Cmd) { _ = server.Process.Kill() }
