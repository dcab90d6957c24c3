package search_test

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skein/skein/internal/embed/embedder"
	"github.com/skein/skein/internal/query/search"
	"github.com/skein/skein/internal/testkit/embeddertest"
	"github.com/skein/skein/internal/testkit/graphtest"
)

// BenchmarkQueries searches for, and counts by month, each line of SKEIN_BENCH_QUESTIONS in
// SKEIN_COLLECTION of SKEIN_STORE.
func BenchmarkQueries(b *testing.B) {
	lines, err := os.ReadFile(os.Getenv("SKEIN_BENCH_QUESTIONS"))
	if err != nil {
		b.Skip("SKEIN_BENCH_QUESTIONS names no file of queries")
	}
	queries := strings.Split(strings.TrimSuffix(string(lines), "\n"), "\n")
	c := graphtest.Open(b, os.Getenv("SKEIN_STORE")).Named(b, cmp.Or(os.Getenv("SKEIN_COLLECTION"), "default"))
	model := embeddertest.Default(b)
	searchers := []*search.Searcher{search.NewSearcher(c, func(context.Context) (embedder.Embedder, error) { return model, nil })}

	measure := func(name string, ask func(text string) error) {
		b.Run(name, func(b *testing.B) {
			if err := ask("warm up"); err != nil {
				b.Fatal(err)
			}
			var took []time.Duration
			for b.Loop() {
				began := time.Now()
				if err := ask(queries[len(took)%len(queries)]); err != nil {
					b.Fatal(err)
				}
				took = append(took, time.Since(began))
			}
			slices.Sort(took)
			b.ReportMetric(took[len(took)/2].Seconds()*1000, "p50-ms")
			b.ReportMetric(took[len(took)*95/100].Seconds()*1000, "p95-ms")
		})
	}
	measure("search", func(text string) error {
		_, err := search.Across(b.Context(), searchers, search.Query{Text: text, Limit: 10})
		return err
	})
	measure("count", func(text string) error {
		_, err := search.CountAcross(b.Context(), searchers, search.Query{Text: text}, search.PerMonth)
		return err
	})
}
