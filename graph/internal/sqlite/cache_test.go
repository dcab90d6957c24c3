package sqlite

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/skein/skein/internal/store"
)

func TestCachesAreBounded(t *testing.T) {
	const bytesOfEach = blockSize * 8 // One block of sketches, each of one word.
	for _, test := range []struct {
		name string
		pool *cachePool
		want []string
	}{
		{"by number", newCachePool(2, maxCachedBytes), []string{"c3", "c0"}},
		{"by size", newCachePool(maxCachedCollections, 3*bytesOfEach), []string{"c2", "c3", "c0"}},
		{"but for the latest", newCachePool(maxCachedCollections, 1), []string{"c0"}},
	} {
		t.Run(test.name, func(t *testing.T) {
			b := openAt(t, filepath.Join(t.TempDir(), "skein.db"))
			b.caches = test.pool
			// The last round searches the first collection again, whose cache has gone by then.
			for round := range 5 {
				c := b.Collection(fmt.Sprint("c", round%4))
				if round < 4 {
					commit(t, c, memoriesChangeset(1))
				}
				found, err := c.MatchMemories(t.Context(), store.MemoryQuery{Vector: []float32{1, 0}, Limit: 1})
				if err != nil || len(found) != 1 {
					t.Fatalf("%s has the matches %v, with the error %v", c.Name(), found, err)
				}
			}
			if cached := b.caches.byName.Keys(); !slices.Equal(cached, test.want) {
				t.Errorf("the cached collections are %q, want %q", cached, test.want)
			}
		})
	}
}
