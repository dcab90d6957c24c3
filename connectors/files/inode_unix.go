//go:build unix

package files

import "golang.org/x/sys/unix"

// inode tells a folder from another at the same path. The device's number would
// not do: it may change with every mount.
func inode(path string) uint64 {
	var stat unix.Stat_t
	_ = unix.Stat(path, &stat) // 0 differs from any folder's, which is the safe answer
	return stat.Ino
}
