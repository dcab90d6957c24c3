package neo4j

import (
	"crypto/rand"
	"errors"
	"testing"

	"github.com/skein/skein/internal/store"
)

func TestLookingForAStoreCreatesNone(t *testing.T) {
	b := open(t)
	id := rand.Text()
	_, err := openExisting(t.Context(), testOptions(t), id)
	if _, ok := errors.AsType[*store.MissingError](err); !ok {
		t.Errorf("opening a missing store = %v", err)
	}
	if rows := run(t, b, `MATCH (s:SkeinStore {collection: '', id: $id}) RETURN s.id`, fields{"id": id}); len(rows) > 0 {
		t.Error("the store was created")
	}
	existing, err := OpenExisting(t.Context(), testOptions(t))
	check(t, err)
	check(t, existing.Close())
}
