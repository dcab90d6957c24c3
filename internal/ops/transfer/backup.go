package transfer

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skein/skein/graph"
	"github.com/skein/skein/internal/store"
)

// partialSuffix ends a backup's name until it is whole.
const partialSuffix = ".partial"

// Backup copies the source into a new SQLite file, which gets its name only once it is whole.
// It takes over what an interrupted backup has left, and ignores To.
func (t *Transfer) Backup(ctx context.Context, path string, replace bool) (Report, error) {
	if err := checkVacant(path, replace); err != nil {
		return Report{}, err
	}
	// A mistyped store must leave no file behind.
	if _, err := t.chosen(ctx); err != nil {
		return Report{}, err
	}
	partial := path + partialSuffix
	file, err := graph.Open(ctx, partial)
	if err != nil {
		return Report{}, err
	}
	into := *t
	into.To = (*store.Handle)(file)
	report, err := into.copyExclusively(ctx)
	if errors.Is(err, errOtherData) || errors.Is(err, errIncomplete) {
		err = fmt.Errorf("%s is left from a backup of something else; remove it, or choose another name", partial)
	}
	if err := errors.Join(err, file.Close()); err != nil {
		return report, err
	}
	if inUse(partial) {
		return report, fmt.Errorf("another process has %s open; run the backup again when that is done", partial)
	}
	incomplete := slices.ContainsFunc(report.Collections, func(c *Tally) bool { return c.Incomplete })
	if _, err := os.Stat(path); err == nil && incomplete {
		return report, fmt.Errorf("this store holds an unfinished copy, which must not replace %s; finish the migration or restore that was interrupted, or choose another name", path)
	}
	if err := checkVacant(path, replace); err != nil {
		return report, err
	}
	return report, os.Rename(partial, path)
}

// copyExclusively is [Transfer.Copy], but refuses a target that has any other collection.
func (t *Transfer) copyExclusively(ctx context.Context) (Report, error) {
	wanted, err := t.chosen(ctx)
	if err != nil {
		return Report{}, err
	}
	found, err := t.To.Collections(ctx)
	if err != nil {
		return Report{}, err
	}
	if slices.ContainsFunc(found, func(name string) bool { return !slices.Contains(wanted, name) }) {
		return Report{}, errOtherData
	}
	return t.Copy(ctx)
}

// inUse reports whether a SQLite file is open, or was not closed. Only then does it have a write-ahead log.
func inUse(path string) bool {
	if file, err := filepath.EvalSymlinks(path); err == nil {
		path = file
	}
	_, err := os.Stat(path + "-wal")
	return err == nil
}

// checkVacant returns an error unless a backup may be written to path.
func checkVacant(path string, replace bool) error {
	info, err := os.Stat(path)
	switch {
	case strings.Contains(path, "://"):
		return errors.New("a backup is a file; `skein migrate` copies to a server")
	case path == "-":
		return errors.New("a backup cannot go through a pipe; name a file")
	case path == "" || os.IsPathSeparator(path[len(path)-1]) || err == nil && !info.Mode().IsRegular():
		return fmt.Errorf("%q is no file's name; name one, such as %s", path, filepath.Join(path, "skein.backup"))
	case inUse(path):
		return fmt.Errorf("%s is a store that is in use; choose another name", path)
	case err == nil && !replace:
		return fmt.Errorf("%s exists; choose another name, or add --replace", path)
	case errors.Is(err, fs.ErrNotExist):
		return nil
	}
	return err
}

// OpenBackup opens a backup's file. Unlike [graph.Open], it creates none.
func OpenBackup(ctx context.Context, path string) (*graph.Store, error) {
	info, err := os.Stat(path)
	switch {
	case strings.Contains(path, "://"):
		return nil, errors.New("a backup is a file; make one of that server with `skein backup`")
	case err != nil:
		return nil, fmt.Errorf("open the backup: %w", err)
	case !info.Mode().IsRegular() || info.Size() == 0:
		return nil, fmt.Errorf("%s is no backup; name a file that `skein backup` has written", path)
	}
	return graph.Open(ctx, path)
}
