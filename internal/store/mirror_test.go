package store_test

import (
	"context"
	"fmt"
	"maps"
	"testing"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/testkit/graphtest"
)

func TestAMirrorKeepsUp(t *testing.T) {
	c := graphtest.Open(t, t.TempDir()+"/skein.db").NewCollection(t)
	mirror := store.RecordCache[int, map[string]int]{Kind: "number", Digest: func(byKey map[string]*int) map[string]int {
		values := map[string]int{}
		for key, n := range byKey {
			values[key] = *n
		}
		return values
	}}
	want := map[string]int{}
	// Few changes are read by their keys, and many by a scan.
	for round, n := range []int{3, 1, 200, 2, 64, 65} {
		err := c.Update(t.Context(), func(ctx context.Context, r store.Reader) (*model.Changeset, error) {
			changes := &model.Changeset{}
			for i := range n {
				record := model.JSONRecord("number", fmt.Sprint(i), round)
				want[record.Key] = round
				if (i+round)%3 == 0 {
					record.Value = nil
					delete(want, record.Key)
				}
				changes.Records = append(changes.Records, record)
			}
			return changes, store.Announce(ctx, r, changes, "number")
		})
		if got, loadErr := mirror.Load(t.Context(), c); err != nil || loadErr != nil || !maps.Equal(got, want) {
			t.Fatalf("after %d changes: %v, %v, %v; want %v", n, got, err, loadErr, want)
		}
	}
}
