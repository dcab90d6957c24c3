package sqlite

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/skein/skein/internal/store"
)

// OpenExisting is [Open], but returns a [store.MissingError] where that would start a new store.
func OpenExisting(ctx context.Context, path string) (store.Backend, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, &store.MissingError{Location: path}
	}
	// SQLite must not see an empty file: it would delete the write-ahead log beside it.
	if err == nil && info.Mode().IsRegular() && info.Size() == 0 {
		return nil, &store.MissingError{Location: path, EmptyFile: true}
	}
	b, err := connectTo(path)
	if err != nil {
		return nil, fmt.Errorf("open store %s: %w", path, explain(err))
	}
	found, err := format(ctx, b.readers)
	if err == nil && found == 0 {
		// A process has begun to make the store, and has written no table yet.
		return nil, errors.Join(&store.MissingError{Location: path}, b.Close())
	}
	if err == nil {
		err = b.migrate(ctx, migrations)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open store %s: %w", path, explain(err)), b.Close())
	}
	return b, nil
}
