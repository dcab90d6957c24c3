// Package embeddertest gives tests the real default model.
package embeddertest

import (
	"context"
	"os"
	"sync"
	"testing"

	"github.com/skein/skein/internal/embedder"
)

var open = sync.OnceValues(func() (embedder.Embedder, error) {
	return embedder.Open(context.Background(), embedder.Options{})
})

// Default returns the default model, which it opens once per process. If the
// model cannot be fetched it skips the test, or fails it when CI=true.
func Default(t testing.TB) embedder.Embedder {
	t.Helper()
	e, err := open()
	if err != nil {
		if os.Getenv("CI") == "true" {
			t.Fatal(err)
		}
		t.Skipf("needs the default embedding model: %v", err)
	}
	return e
}
