package search

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestMergedResultsDoNotDependOnTheLimit(t *testing.T) {
	results := rapid.SliceOf(rapid.Map(rapid.Float64Range(0.1, 1), func(score float64) Result { return Result{Score: score} }))
	rapid.Check(t, func(t *rapid.T) {
		a := results.Draw(t, "a")
		b := results.Draw(t, "b")
		limit := rapid.IntRange(1, 10).Draw(t, "limit")
		first := func(list []Result) []Result { return list[:min(len(list), limit)] }
		got := first(merge(first(a), first(b)))
		want := first(merge(a, b))
		if !slices.EqualFunc(got, want, func(x, y Result) bool { return x.Score == y.Score }) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}
