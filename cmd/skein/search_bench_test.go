package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/skein/skein/internal/service"
	"github.com/skein/skein/internal/testkit/graphtest"
)

// BenchmarkSearch asks a warm daemon the questions in SKEIN_BENCH_QUESTIONS, one a
// line, about SKEIN_COLLECTION in SKEIN_STORE. The backfill adds SKEIN_BENCH_MAIL to
// another collection, so give it a copy of the store.
func BenchmarkSearch(b *testing.B) {
	lines, err := os.ReadFile(os.Getenv("SKEIN_BENCH_QUESTIONS"))
	if err != nil {
		b.Skip("SKEIN_BENCH_QUESTIONS names no file of questions")
	}
	questions := strings.Split(strings.TrimSpace(string(lines)), "\n")

	run := func(b *testing.B, clients int, config string, flags ...string) {
		s := newSite(b, graphtest.Open(b, os.Getenv("SKEIN_STORE")), config)
		var key service.NewKey
		if err := json.Unmarshal([]byte(s.run(0, "keys", "create", "bench", "--json", "--collection", cmp.Or(os.Getenv("SKEIN_COLLECTION"), "default"))), &key); err != nil {
			b.Fatal(err)
		}
		p := s.serve(flags...)
		client := &http.Client{Transport: bearer{p.client.Transport, key.Secret}}
		ask := func(n int) time.Duration {
			began := time.Now()
			response, err := client.Get("http://" + p.address + "/v1/search?q=" + url.QueryEscape(questions[n%len(questions)]))
			if err != nil {
				b.Error(err)
				return 0
			}
			defer response.Body.Close()
			if body, err := io.ReadAll(response.Body); err != nil || response.StatusCode != http.StatusOK {
				b.Errorf("%s, %v: %s", response.Status, err, body)
			}
			return time.Since(began)
		}
		ask(0) // It loads the model and the vectors.

		var (
			asked atomic.Int64
			all   sync.WaitGroup
			took  = make([]time.Duration, b.N)
			early float64
		)
		b.ResetTimer()
		for range clients {
			all.Go(func() {
				for n := int(asked.Add(1)) - 1; n < b.N; n = int(asked.Add(1)) - 1 {
					took[n] = ask(n)
					if n == b.N/10 {
						early = residentMiB(p.cmd.Process.Pid)
					}
				}
			})
		}
		all.Wait()
		reportLatencies(b, took)
		b.ReportMetric(early, "MiB-early")
		b.ReportMetric(residentMiB(p.cmd.Process.Pid), "MiB-end")
	}
	b.Run("alone", func(b *testing.B) { run(b, 1, "", "--no-embed") })
	b.Run("50 clients", func(b *testing.B) { run(b, 50, "", "--no-embed") })
	b.Run("beside a backfill", func(b *testing.B) {
		run(b, 1, fmt.Sprintf("[sources.$files]\ntype = 'files'\npaths = [%q]\n", os.Getenv("SKEIN_BENCH_MAIL")))
	})
}

// residentMiB returns a process's memory on Linux, and 0 elsewhere.
func residentMiB(pid int) float64 {
	var size, resident int
	statm, _ := os.ReadFile(fmt.Sprintf("/proc/%d/statm", pid))
	_, _ = fmt.Sscan(string(statm), &size, &resident)
	return float64(resident*os.Getpagesize()) / (1 << 20)
}
