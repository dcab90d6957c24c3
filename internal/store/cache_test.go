package store_test

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/testkit/graphtest"
)

// The tests keep numbers in records of a kind that is cached.
var cachedKind = model.LinkRecord

func numbers(byKey map[string]*int) map[string]int {
	values := map[string]int{}
	for key, n := range byKey {
		values[key] = *n
	}
	return values
}

// A meddler passes each read of the cached kind through a function.
type meddler struct {
	store.Reader
	meddle func(store.RecordQuery, []model.Record) []model.Record
}

func (m meddler) Records(ctx context.Context, q store.RecordQuery) ([]model.Record, error) {
	records, err := m.Reader.Records(ctx, q)
	if q.Kind == cachedKind {
		records = m.meddle(q, records)
	}
	return records, err
}

func TestACacheReadsOnlyWhatHasChanged(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		c := s.NewCollection(t)
		cache := store.RecordCache[int, map[string]int]{Kind: cachedKind, Digest: numbers}
		want := map[string]int{}
		for round, tc := range []struct {
			changes int
			scans   bool
		}{{3, true}, {1, false}, {200, true}, {2, false}, {64, false}, {65, true}, {0, false}} {
			var records []model.Record
			for i := range tc.changes {
				record := model.JSONRecord(cachedKind, fmt.Sprint(i), round)
				want[record.Key] = round
				if (i+round)%3 == 0 {
					record.Value = nil
					delete(want, record.Key)
				}
				records = append(records, record)
			}
			if err := store.Put(t.Context(), c, records...); err != nil {
				t.Fatal(err)
			}
			var read, scanned bool
			got, err := cache.Load(t.Context(), meddler{c, func(q store.RecordQuery, found []model.Record) []model.Record {
				read = true
				scanned = scanned || q.Scan
				return found
			}})
			if err != nil || !maps.Equal(got, want) || scanned != tc.scans || read != (tc.changes > 0) {
				t.Fatalf("after %d changes: %v, %v, read %t, scanned %t; want %v", tc.changes, got, err, read, scanned, want)
			}
		}
	})
}

func TestACacheRecoversFromReadingHalfACommit(t *testing.T) {
	c := graphtest.Open(t, t.TempDir()+"/skein.db").NewCollection(t)
	cache := store.RecordCache[int, map[string]int]{Kind: cachedKind, Digest: numbers}
	old := model.JSONRecord(cachedKind, "price", 800)
	if err := store.Put(t.Context(), c, old); err != nil {
		t.Fatal(err)
	}
	if _, err := cache.Load(t.Context(), c); err != nil {
		t.Fatal(err)
	}
	if err := store.Put(t.Context(), c, model.JSONRecord(cachedKind, "price", 900)); err != nil {
		t.Fatal(err)
	}
	// The reader sees the commit's log, but not yet its record.
	lagging := meddler{c, func(store.RecordQuery, []model.Record) []model.Record { return []model.Record{old} }}
	if _, err := cache.Load(t.Context(), lagging); err != nil {
		t.Fatal(err)
	}
	if got, err := cache.Load(t.Context(), c); err != nil || got["price"] != 900 {
		t.Errorf("Load = %v, %v; want the price 900", got, err)
	}
}

func TestAHandleKeepsOnlyTheCachesUsedLately(t *testing.T) {
	h := (*store.Handle)(graphtest.Open(t, t.TempDir()+"/skein.db").Store)
	idle := store.CacheOf(h, "idle", cachedKind, numbers)
	busy := store.CacheOf(h, "busy", cachedKind, numbers)
	for i := range 2000 {
		store.CacheOf(h, fmt.Sprint(i), cachedKind, numbers)
		if store.CacheOf(h, "busy", cachedKind, numbers) != busy {
			t.Fatal("the cache in use was evicted")
		}
	}
	if store.CacheOf(h, "idle", cachedKind, numbers) == idle {
		t.Error("the idle cache is still kept")
	}
}

func TestAKindMustBeDeclared(t *testing.T) {
	c := graphtest.Open(t, t.TempDir()+"/skein.db").NewCollection(t)
	err := store.Put(t.Context(), c, model.JSONRecord("note", "key", 1))
	if err == nil || !strings.Contains(err.Error(), "declare it") || c.Now().Revision != 0 {
		t.Errorf("writing an undeclared kind gives %v, and revision %d", err, c.Now().Revision)
	}
	cache := store.RecordCache[int, map[string]int]{Kind: model.CursorRecord, Digest: numbers}
	if _, err := cache.Load(t.Context(), c); err == nil {
		t.Error("a kind whose writes tell no cache was cached")
	}
}
