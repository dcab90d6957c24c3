package main

import (
	"bufio"
	"crypto/rand"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/skein/skein/internal/testkit/dovecottest"
	"github.com/skein/skein/internal/testkit/embeddertest"
	"github.com/skein/skein/internal/testkit/graphtest"
	"github.com/skein/skein/internal/testkit/neo4jtest"
)

const senders = 32

// benchMail is about a kilobyte of text, in a thread of four.
func benchMail(n int64) []byte {
	var text strings.Builder
	for i := range int64(18) {
		fmt.Fprintf(&text, "Please send order %d to the workshop by week %d. ", n*31+i, i)
	}
	return rawMail(fmt.Sprint(n), fmt.Sprint(n/4*4), text.String())
}

func reportLatencies(b *testing.B, took []time.Duration) {
	slices.Sort(took)
	b.ReportMetric(took[len(took)/2].Seconds()*1000, "p50-ms")
	b.ReportMetric(took[len(took)*95/100].Seconds()*1000, "p95-ms")
	b.ReportMetric(took[len(took)*99/100].Seconds()*1000, "p99-ms")
}

// BenchmarkWebhooks has concurrent senders post to a daemon that embeds as it goes.
func BenchmarkWebhooks(b *testing.B) {
	embeddertest.Default(b)
	run := func(b *testing.B, location string) {
		p := newSite(b, graphtest.Open(b, location), hookSource).serve()
		var (
			sent atomic.Int64
			all  sync.WaitGroup
			took = make([]time.Duration, b.N)
		)
		b.ResetTimer()
		for range senders {
			all.Go(func() {
				for n := sent.Add(1); n <= int64(b.N); n = sent.Add(1) {
					began := time.Now()
					if status := p.post("hook", benchMail(n)); status/100 != 2 {
						b.Errorf("the webhook got %d", status)
					}
					took[n-1] = time.Since(began)
				}
			})
		}
		all.Wait()
		b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "events/s")
		reportLatencies(b, took)
	}
	b.Run("sqlite", func(b *testing.B) { run(b, filepath.Join(b.TempDir(), "skein.db")) })
	b.Run("neo4j", func(b *testing.B) { run(b, neo4jtest.Server(b)) })
}

// BenchmarkFreshness times a mail from its delivery until another process finds it by meaning.
func BenchmarkFreshness(b *testing.B) {
	embeddertest.Default(b)
	run := func(b *testing.B, deliver func(*process, *dovecottest.Server, []byte)) {
		dovecot := dovecottest.Start(b)
		s := newSite(b, graphtest.Open(b, filepath.Join(b.TempDir(), "skein.db")), hookSource+imapSource(dovecot), "PASSWORD="+dovecot.Password)
		p := s.serve()
		search := s.command("search", "-", "--json", "--mode", "semantic", "--limit", "100")
		questions, _ := search.StdinPipe()
		output, _ := search.StdoutPipe()
		if err := search.Start(); err != nil {
			b.Fatal(err)
		}
		answers := bufio.NewReader(output)
		var took []time.Duration
		for b.Loop() {
			id := rand.Text()
			began := time.Now()
			deliver(p, dovecot, rawMail(id, "", "The code for the workshop's gate is "+id))
			s.eventually("a hit", func() bool {
				fmt.Fprintln(questions, "gate code", id)
				answer, _ := answers.ReadString('\n')
				return strings.Contains(answer, id)
			})
			took = append(took, time.Since(began))
		}
		reportLatencies(b, took)
	}
	b.Run("webhook", func(b *testing.B) {
		run(b, func(p *process, _ *dovecottest.Server, mail []byte) { p.deliver("hook", mail) })
	})
	b.Run("imap", func(b *testing.B) {
		run(b, func(_ *process, d *dovecottest.Server, mail []byte) { d.Deliver("INBOX", string(mail)) })
	})
}
