package doctor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/skein/skein/graph"
	"github.com/skein/skein/internal/store"
)

// openStore returns nil for a file that is missing, since opening would create it.
func openStore(ctx context.Context, location string) (*store.Handle, outcome) {
	if !strings.Contains(location, "://") {
		if missing, err := isMissing(location); err != nil {
			return nil, outcome{err: err}
		} else if missing {
			return nil, outcome{warnings: []string{"there is none yet at " + location + "; the first import, sync or serve makes it, or name another with --store"}}
		}
	}
	s, err := graph.Open(ctx, location)
	if err != nil {
		return nil, outcome{err: err}
	}
	handle := (*store.Handle)(s)
	names, err := handle.Collections(ctx)
	return handle, outcome{found: fmt.Sprintf("%s; collections: %d", location, len(names)), err: err}
}

// isMissing fails for a file that this user cannot write.
func isMissing(path string) (bool, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist), err == nil && info.Mode().IsRegular() && info.Size() == 0:
		return true, nil
	case err == nil && !info.IsDir():
		var file *os.File
		if file, err = os.OpenFile(path, os.O_RDWR, 0); err == nil {
			file.Close()
		}
	}
	if err != nil {
		return false, fmt.Errorf("%w; let this user read and write it, or name another with --store", err)
	}
	return false, nil
}
