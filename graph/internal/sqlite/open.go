// Package sqlite keeps the graph in one SQLite file.
package sqlite

import (
	"context"
	"database/sql"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

// applicationID marks a file as Skein's: "Skei" in ASCII.
const applicationID = 0x536b6569

//go:embed format1.sql
var format1 string

//go:embed format2.sql
var format2 string

//go:embed format3.sql
var format3 string

// migrations[n] turns format n into n+1. A released step never changes.
var migrations = []string{format1, format2, format3}

var errForeign = errors.New("it is not a Skein store; name another file")

type backend struct {
	path string
	// SQLite has one writer at a time. With a pool of one, a process's writers
	// queue in Go instead of polling the file's lock.
	writer  *sql.DB
	readers *sql.DB
	caches  *cachePool
}

// Open opens the store at path, and creates or migrates it as needed.
func Open(ctx context.Context, path string) (store.Backend, error) {
	b, err := open(ctx, path, migrations)
	if err != nil {
		return nil, fmt.Errorf("open store %s: %w", path, explain(err))
	}
	return b, nil
}

func open(ctx context.Context, path string, steps []string) (*backend, error) {
	b, err := connectTo(path)
	if err != nil {
		return nil, err
	}
	if err := b.migrate(ctx, steps); err != nil {
		return nil, errors.Join(err, b.Close())
	}
	return b, nil
}

// connectTo sets up the connections to a file, and creates an empty one if there is none.
func connectTo(path string) (*backend, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if err := createPrivately(path); err != nil {
		return nil, err
	}
	b := &backend{path: path, caches: newCachePool(maxCachedCollections, maxCachedBytes)}
	// Each batch of an import touches much the same index pages, so rarer checkpoints copy far less.
	b.writer, err = connect(path, "PRAGMA synchronous = FULL",
		"page_size(8192)", "cache_size(-16384)", "wal_autocheckpoint(8192)", "journal_size_limit(33554432)")
	if err != nil {
		return nil, err
	}
	b.writer.SetMaxOpenConns(1)
	b.readers, err = connect(path, occurrences+"; PRAGMA query_only = 1", "cache_size(-8192)")
	if err != nil {
		return nil, errors.Join(err, b.writer.Close())
	}
	b.readers.SetMaxOpenConns(8)
	b.readers.SetMaxIdleConns(8)
	return b, nil
}

// createPrivately makes a missing file readable by its owner alone, since it
// will hold mail. SQLite gives its side files the same mode.
func createPrivately(path string) error {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return errors.New("it is a folder; name a file in it")
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	return f.Close()
}

func (b *backend) Collection(name string) store.Collection {
	return &collection{backend: b, reader: reader{db: b.readers, name: name}}
}

func (b *backend) Backlogged(ctx context.Context) ([]string, error) {
	return collect(ctx, b.readers, "SELECT name FROM collection WHERE pending + pending_memories > 0", nil, scanValue[string])
}

func (b *backend) Collections(ctx context.Context) ([]string, error) {
	return collect(ctx, b.readers, "SELECT name FROM collection", nil, scanValue[string])
}

func (b *backend) CollectionsWith(ctx context.Context, kind model.RecordKind, key string) ([]string, error) {
	const holders = "SELECT name FROM collection c CROSS JOIN record r ON r.collection = c.n AND r.kind = ? AND r.key = ?"
	return collect(ctx, b.readers, holders, []any{string(kind), key}, scanValue[string])
}

func (b *backend) Identity(context.Context) (string, error) { return filepath.EvalSymlinks(b.path) }

func (b *backend) Close() error {
	return errors.Join(b.readers.Close(), b.writer.Close())
}

type collection struct {
	reader
	backend *backend
}

func (c *collection) Name() string { return c.name }

// cache is looked up for each use, so that a collection which a caller keeps does not keep its cache.
func (c *collection) cache() *cache { return c.backend.caches.of(c.name) }
