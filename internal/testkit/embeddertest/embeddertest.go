// Package embeddertest gives tests the real default model.
package embeddertest

import (
	"context"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/skein/skein/internal/embed/backlog"
	"github.com/skein/skein/internal/embed/embedder"
	"github.com/skein/skein/internal/embed/provider"
	"github.com/skein/skein/internal/store"
)

var open = sync.OnceValues(func() (embedder.Embedder, error) {
	return provider.Open(context.Background(), provider.Options{})
})

// Default returns the default model, which it opens once per process. If the
// model cannot be fetched it skips the test, or fails it when CI=true.
func Default(t testing.TB) embedder.Embedder {
	t.Helper()
	e, err := open()
	Need(t, err)
	return e
}

// EmbedChunks works off a collection's backlog of chunks, and returns their number.
func EmbedChunks(ctx context.Context, c store.Collection, e embedder.Embedder) (done int, _ error) {
	for {
		n, err := backlog.Worker{Model: e}.Step(ctx, c, 128)
		done += n
		if n == 0 || err != nil {
			return done, err
		}
	}
}

// Need skips the test if err says that a model could not be fetched, or fails it
// when CI=true.
func Need(t testing.TB, err error) {
	t.Helper()
	switch {
	case err == nil:
	case os.Getenv("CI") == "true":
		t.Fatal(err)
	default:
		t.Skipf("needs an embedding model: %v", err)
	}
}

// Folder returns where the default model is cached, and skips or fails as
// [Default] does. A test that moves the user's cache folder calls it first.
func Folder(t testing.TB) string {
	t.Helper()
	Default(t)
	cache, err := os.UserCacheDir()
	if err != nil {
		t.Fatal(err)
	}
	return filepath.Join(cache, "skein/models/sentence-transformers/all-MiniLM-L6-v2/1110a243fdf4706b3f48f1d95db1a4f5529b4d41")
}
