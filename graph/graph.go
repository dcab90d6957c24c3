// Package graph opens a Skein store: a SQLite file or a Neo4j database.
//
// A [Store] gives no access to data by itself. Each use names its collections,
// as [github.com/skein/skein/sink.Source] does.
package graph

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/skein/skein/graph/internal/neo4j"
	"github.com/skein/skein/graph/internal/sqlite"
	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/domain/reindex"
	"github.com/skein/skein/internal/store"
)

// A Store is an open store. It is safe for concurrent use, and other processes
// may use the same store at the same time.
type Store store.Handle

// Open opens the store at location, and creates or migrates it as needed.
//
// The location is a SQLite file's path, or a neo4j:// or bolt:// URL, with +s or
// +ssc for TLS. Neo4j's credentials come from the environment: NEO4J_USERNAME
// (by default neo4j), NEO4J_PASSWORD and NEO4J_DATABASE.
func Open(ctx context.Context, location string) (*Store, error) {
	return open(ctx, location, openers{sqlite.Open, neo4j.Open})
}

// OpenExisting is [Open] for a program that only reads. Where there is no store, it
// creates none and returns a [*MissingError].
func OpenExisting(ctx context.Context, location string) (*Store, error) {
	return open(ctx, location, openers{sqlite.OpenExisting, neo4j.OpenExisting})
}

// A MissingError says that there is no store at a location.
type MissingError = store.MissingError

// openers holds a way to open each kind of store.
type openers struct {
	sqlite func(context.Context, string) (store.Backend, error)
	neo4j  func(context.Context, neo4j.Options) (store.Backend, error)
}

func open(ctx context.Context, location string, with openers) (*Store, error) {
	backend, err := openBackend(ctx, location, with)
	if err != nil {
		return nil, err
	}
	handle := store.NewHandle(backend)
	// A back end migrates its own layout. What takes Skein's logic to derive is done here, once for both.
	for _, upgrade := range []func(context.Context, *store.Handle) error{memory.Upgrade, reindex.Messages} {
		if err := upgrade(ctx, handle); err != nil {
			return nil, errors.Join(fmt.Errorf("open store: %w", err), handle.Close())
		}
	}
	return (*Store)(handle), nil
}

func openBackend(ctx context.Context, location string, with openers) (store.Backend, error) {
	scheme, _, isURL := strings.Cut(location, "://")
	family, _, _ := strings.Cut(strings.ToLower(scheme), "+")
	switch {
	case location == "":
		return nil, errors.New("open store: no location; name a SQLite file or a neo4j:// URL")
	case !isURL:
		return with.sqlite(ctx, location)
	case family == "neo4j", family == "bolt":
		return with.neo4j(ctx, neo4j.Options{
			URL:      location,
			Username: cmp.Or(os.Getenv("NEO4J_USERNAME"), "neo4j"),
			Password: os.Getenv("NEO4J_PASSWORD"),
			Database: os.Getenv("NEO4J_DATABASE"),
		})
	}
	return nil, fmt.Errorf("open store: unknown scheme %q; name a SQLite file, or a neo4j://, neo4j+s:// or bolt:// URL", scheme)
}

// Close releases the store. Everything committed is durable before then.
func (s *Store) Close() error { return (*store.Handle)(s).Close() }
