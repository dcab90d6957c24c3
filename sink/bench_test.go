package sink_test

import (
	"cmp"
	"os"
	"path/filepath"
	"testing"

	"github.com/skein/skein/connectors/files"
	"github.com/skein/skein/internal/testkit/graphtest"
	"github.com/skein/skein/internal/testkit/neo4jtest"
)

// BenchmarkImport imports the mail at SKEIN_BENCH_MAIL, or else the sample, until
// it is found by keyword.
func BenchmarkImport(b *testing.B) {
	mail := &files.Connector{Paths: []string{cmp.Or(os.Getenv("SKEIN_BENCH_MAIL"), "../examples/sample.mbox")}}
	run := func(b *testing.B, location string) {
		s := graphtest.Open(b, location)
		messages := 0
		for b.Loop() {
			summary, err := s.NewCollection(b).Sync(mail)
			if err != nil {
				b.Fatal(err)
			}
			messages += summary.New + summary.Updated + summary.Unchanged
		}
		b.ReportMetric(float64(messages)/b.Elapsed().Seconds(), "messages/s")
	}
	b.Run("sqlite", func(b *testing.B) { run(b, filepath.Join(b.TempDir(), "skein.db")) })
	b.Run("neo4j", func(b *testing.B) { run(b, neo4jtest.Server(b)) })
}
