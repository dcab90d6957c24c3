package sqlite

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/uuid"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

// memoriesChangeset returns memories that all have the term "word" and the same vector.
func memoriesChangeset(count int) *model.Changeset {
	changes := &model.Changeset{Embedding: &model.Embedding{Model: "test", Dimensions: 2}}
	for range count {
		id := uuid.New()
		changes.Memories = append(changes.Memories,
			model.MemoryNode{ID: id, Entry: model.MemoryEntry{Terms: []string{"word"}, Chunk: id}})
		changes.Vectors = append(changes.Vectors, model.Vector{Chunk: id, Values: []float32{1, 0}})
	}
	return changes
}

func commit(t *testing.T, c store.Collection, changes *model.Changeset) {
	t.Helper()
	err := c.Update(t.Context(), func(context.Context, store.Reader) (*model.Changeset, error) { return changes, nil })
	if err != nil {
		t.Fatal(err)
	}
}

func TestMemoriesAreFoundInEverySegment(t *testing.T) {
	c := openAt(t, filepath.Join(t.TempDir(), "skein.db")).Collection("c")
	changes := memoriesChangeset(2*segmentSize + 10)
	var special []model.ID
	// Numbers start at 1, so these lie on both sides of the segments' borders.
	for _, i := range []int{0, segmentSize - 2, segmentSize - 1, 2*segmentSize - 1, 2*segmentSize + 9} {
		changes.Memories[i].Entry.Terms = []string{"special", "word"}
		changes.Memories[i].Entry.Facets = []string{"special"}
		changes.Vectors[i].Values = []float32{0, 1}
		special = append(special, changes.Memories[i].ID)
	}
	commit(t, c, changes)
	expect := func(want []model.ID) {
		t.Helper()
		terms := []store.WeightedTerm{{Term: "word", Weight: 0.1}, {Term: "special", Weight: 0.9}}
		for name, q := range map[string]store.MemoryQuery{
			"terms":  {Terms: terms, Limit: len(want)},
			"vector": {Vector: []float32{0, 1}, Limit: len(want)},
			"both":   {Terms: terms[:1], Vector: []float32{0, 1}, Limit: len(want)},
			"filter": {Terms: terms[:1], Filter: store.Filter{With: []string{"special"}}, Limit: 9},
		} {
			got, err := c.MatchMemories(t.Context(), q)
			slices.SortFunc(got, model.CompareIDs)
			if err != nil || !slices.Equal(got, slices.SortedFunc(slices.Values(want), model.CompareIDs)) {
				t.Errorf("by %s, the matches are %v, %v; want %v", name, got, err, want)
			}
		}
		if faults, err := c.Inspect(t.Context()); len(faults) > 0 || err != nil {
			t.Errorf("Inspect = %q, %v", faults, err)
		}
	}
	expect(special)
	commit(t, c, &model.Changeset{DropMemories: special[2:4]})
	expect(slices.Delete(special, 2, 4))
}

func TestInspectFindsDamagedMemories(t *testing.T) {
	for damage, want := range map[string]string{
		"DELETE FROM memory_tag WHERE tag = 'tword'": "entries of the memories' index",
		"UPDATE memory_tag SET bits = x'ff01'":       "entries of the memories' index",
		"UPDATE memory_sketch SET present = 0":       "sketches",
		"UPDATE memory_sketch SET signs = x'01'":     "sketches",
		"UPDATE memory_vector SET bytes = x'8001'":   "sketches",
		"UPDATE memory_vector SET bytes = x'01'":     "wrong length",
		"DELETE FROM memory":                         "vectors without a memory",
		"DELETE FROM memory_vector":                  "counters of memories",
	} {
		b := openAt(t, filepath.Join(t.TempDir(), "skein.db"))
		commit(t, b.Collection("c"), memoriesChangeset(2))
		if _, err := b.writer.ExecContext(t.Context(), damage); err != nil {
			t.Fatal(err)
		}
		faults, err := b.Collection("c").Inspect(t.Context())
		if err != nil || !strings.Contains(fmt.Sprint(faults), want) {
			t.Errorf("after %s: Inspect = %q, %v; want %q", damage, faults, err, want)
		}
	}
}
