package doctor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/skein/skein/graph"
	"github.com/skein/skein/internal/ops/transfer"
	"github.com/skein/skein/internal/store"
)

// openStore creates nothing. It returns nil where there is no store yet.
func openStore(ctx context.Context, location string) (*store.Handle, outcome) {
	if !strings.Contains(location, "://") {
		if err := checkWritable(location); err != nil {
			return nil, outcome{err: err}
		}
	}
	s, err := graph.OpenExisting(ctx, location)
	if missing, ok := errors.AsType[*graph.MissingError](err); ok {
		if missing.EmptyFile {
			return nil, outcome{err: fmt.Errorf("%w; restore a backup into it, or delete it to start anew", missing)}
		}
		warning := "there is none yet at " + missing.Location + "; the first import, sync or serve makes it, or name another store"
		return nil, outcome{warnings: []string{warning}}
	}
	if err != nil {
		return nil, outcome{err: err}
	}
	handle := (*store.Handle)(s)
	names, err := handle.Collections(ctx)
	if err != nil {
		return handle, outcome{err: err}
	}
	warnings, err := checkTransfers(ctx, handle, names)
	return handle, outcome{found: fmt.Sprintf("%s; collections: %d", location, len(names)), warnings: warnings, err: err}
}

// checkTransfers warns of each collection that is an unfinished copy.
func checkTransfers(ctx context.Context, handle *store.Handle, names []string) (warnings []string, _ error) {
	for _, name := range names {
		c, err := handle.Collection(name)
		if err != nil {
			return nil, err
		}
		unfinished, err := transfer.IsUnfinished(ctx, c)
		if err != nil {
			return nil, err
		}
		if unfinished {
			warnings = append(warnings, fmt.Sprintf("%q: %s", name, transfer.UnfinishedNotice))
		}
	}
	return warnings, nil
}

// checkWritable fails for a file that is there, and that this user cannot write.
func checkWritable(path string) error {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return nil // Opening the store gives the better message for a folder.
	}
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("%w; let this user read and write it, or name another store", err)
	}
	return file.Close()
}
