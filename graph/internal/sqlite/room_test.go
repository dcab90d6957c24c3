package sqlite

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/skein/skein/internal/store"
)

func TestAScrubNeedsRoomForTwoCopies(t *testing.T) {
	path := filepath.Join(t.TempDir(), "skein.db")
	check(t, os.WriteFile(path, make([]byte, 1000), 0o600))
	temporary := t.TempDir()
	t.Setenv("SQLITE_TMPDIR", temporary)
	for name, test := range map[string]struct {
		beside, temporary disk
		fits              bool
	}{
		"one disk with room":        {disk{9000, 2000}, disk{9000, 2000}, true},
		"one disk for one copy":     {disk{9000, 1999}, disk{9000, 1999}, false},
		"two disks for a copy each": {disk{9000, 1000}, disk{5000, 1000}, true},
		"a small temporary folder":  {disk{9000, 8000}, disk{5000, 999}, false},
	} {
		err := checkRoom(path, func(folder string) (disk, error) {
			if folder == temporary {
				return test.temporary, nil
			}
			return test.beside, nil
		})
		if test.fits && err != nil || !test.fits && !errors.Is(err, store.ErrNoRoom) {
			t.Errorf("%s: %v", name, err)
		}
	}
	check(t, checkRoom(path, diskOf))
}
