package sqlite

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/skein/skein/internal/store"
)

// A disk is the size of a file system and the room left on it, in bytes.
type disk struct{ total, free uint64 }

func (b *backend) CheckScrubRoom(context.Context) error { return checkRoom(b.path, diskOf) }

// checkRoom knows that VACUUM copies the store twice: into a temporary file, and then into the
// write-ahead log.
func checkRoom(path string, diskOf func(folder string) (disk, error)) error {
	file, err := os.Stat(path)
	if err != nil {
		return err
	}
	folders := []string{filepath.Dir(path), temporaryFolder()}
	needed := map[uint64]uint64{} // by the disk's size, which tells two disks apart well enough
	for _, folder := range folders {
		d, err := diskOf(folder)
		if err != nil {
			return fmt.Errorf("measure the room in %s: %w", folder, err)
		}
		needed[d.total] += uint64(file.Size())
		if d.free < needed[d.total] {
			return fmt.Errorf("%w: rewriting the store needs %d MB in %s, which has %d; "+
				"make room, or set SQLITE_TMPDIR to a folder on another disk",
				store.ErrNoRoom, needed[d.total]/1e6+1, folder, d.free/1e6)
		}
	}
	return nil
}

// temporaryFolder returns the one that SQLite uses.
func temporaryFolder() string {
	for _, folder := range []string{os.Getenv("SQLITE_TMPDIR"), os.Getenv("TMPDIR"), "/var/tmp"} {
		if info, err := os.Stat(folder); err == nil && info.IsDir() {
			return folder
		}
	}
	return os.TempDir()
}
