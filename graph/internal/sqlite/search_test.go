package sqlite

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
)

func TestPodiumAgreesWithSorting(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for places := range 40 {
		best := topK{k: places}
		all := []entry(nil)
		for _, owner := range random.Perm(random.IntN(200)) {
			e := entry{int64(owner), float32(random.IntN(20) - 10)}
			best.offer(e.owner, e.score)
			all = append(all, e)
		}
		slices.SortFunc(all, bestFirst)
		got := best.owners()
		want := all[:min(places, len(all))]
		if !slices.EqualFunc(got, want, func(owner int64, e entry) bool { return owner == e.owner }) {
			t.Errorf("%d places went to %v, want %v", places, got, want)
		}
	}
}

func TestFiltersSeeAnotherProcessWrite(t *testing.T) {
	b := openAt(t, filepath.Join(t.TempDir(), "skein.db"))
	other := openAt(t, b.path)
	c := b.Collection("c")
	add := &model.Changeset{}
	remove := &model.Changeset{}
	plant(add, remove, 0, "word")
	f := store.Filter{With: add.Writes[0].Facets}
	for i, step := range []*model.Changeset{{}, add, remove} {
		apply(t, other, step)
		messages, _, err := c.Tally(t.Context(), f)
		check(t, err)
		matches, err := c.Match(t.Context(), store.MatchQuery{Terms: []string{"roof"}, Filter: f, Limit: 9})
		check(t, err)
		if want := i % 2; messages != want || len(matches) != want {
			t.Errorf("after step %d: %d pass and %d match, want %d", i, messages, len(matches), want)
		}
	}
}

func TestMoreQueriesThanStayCompiled(t *testing.T) {
	b := openAt(t, filepath.Join(t.TempDir(), "skein.db"))
	for i := range 2 * maxStatements {
		var got int
		check(t, b.writer.QueryRowContext(t.Context(), fmt.Sprint("SELECT ? + ", i), 1).Scan(&got))
		if got != i+1 {
			t.Fatalf("query %d gave %d", i, got)
		}
	}
	check(t, addMessage(t, b, "text"))
}
