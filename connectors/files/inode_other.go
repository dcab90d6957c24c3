//go:build !unix

package files

// inode is not needed on Windows, where a removed drive leaves no empty mount point behind.
func inode(string) uint64 { return 0 }
