//go:build !unix

package files

// inode is not needed where a drive takes its paths with it when it goes.
func inode(string) uint64 { return 0 }
