//go:build unix

package sqlite

import "golang.org/x/sys/unix"

func diskOf(folder string) (disk, error) {
	var fs unix.Statfs_t
	err := unix.Statfs(folder, &fs)
	return disk{total: fs.Blocks * uint64(fs.Bsize), free: fs.Bavail * uint64(fs.Bsize)}, err
}
