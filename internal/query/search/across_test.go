package search

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestMergedResultsDoNotDependOnTheLimit(t *testing.T) {
	groups := rapid.SliceOf(rapid.Map(rapid.Float64Range(0.1, 1), func(score float64) group { return group{hits: []*scored{{score: score}}} }))
	rapid.Check(t, func(t *rapid.T) {
		a := groups.Draw(t, "a")
		b := groups.Draw(t, "b")
		limit := rapid.IntRange(1, 10).Draw(t, "limit")
		first := func(list []group) []group { return list[:min(len(list), limit)] }
		got := first(merge(first(a), first(b), outranks))
		want := first(merge(a, b, outranks))
		if !slices.EqualFunc(got, want, func(x, y group) bool { return x.hits[0] == y.hits[0] }) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}
