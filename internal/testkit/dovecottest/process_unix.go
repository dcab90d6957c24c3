//go:build unix

package dovecottest

import (
	"os/exec"
	"syscall"
)

// isolate gives the server and its children a process group of their own.
func isolate(server *exec.Cmd) { server.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }

// kill ends that group. A clean stop takes a second, and the data is thrown away.
func kill(server *exec.Cmd) { _ = syscall.Kill(-server.Process.Pid, syscall.SIGKILL) }
