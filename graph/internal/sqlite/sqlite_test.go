package sqlite

import (
	"path/filepath"
	"testing"

	"github.com/skein/skein/internal/store/storetest"
)

func openAt(t *testing.T, path string, steps ...string) *backend {
	t.Helper()
	b, err := open(t.Context(), path, append(migrations[:len(migrations):len(migrations)], steps...))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { b.Close() })
	return b
}

func TestConformance(t *testing.T) {
	storetest.Run(t, openAt(t, filepath.Join(t.TempDir(), "skein.db")))
}
