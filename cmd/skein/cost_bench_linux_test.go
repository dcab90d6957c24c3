package main

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/skein/skein/internal/testkit/graphtest"
	"github.com/skein/skein/internal/testkit/neo4jtest"
	"github.com/skein/skein/internal/text/filetext/filetexttest"
)

// costlyInputs make the mails that are sent at once.
var costlyInputs = []struct {
	name  string
	mails func() [][]byte
}{
	{"64-docx", func() [][]byte { return docxMails(1, 64) }},
	{"400-docx", func() [][]byte { return docxMails(1, 400) }},
	{"8-mails-of-64-docx", func() [][]byte { return docxMails(8, 64) }},
	{"4-pdf", func() [][]byte { return pdfMails(1) }},
	{"4-mails-of-4-pdf", func() [][]byte { return pdfMails(4) }},
	{"distinct-words", distinctWordsMail},
	{"5000-recipients", recipientsMail},
}

func docxMails(mails, filesEach int) (all [][]byte) {
	for m := range mails {
		var files [][]byte
		for f := range filesEach {
			files = append(files, filetexttest.LongDOCX(fmt.Sprintf("m%df%d", m, f)))
		}
		all = append(all, filetexttest.Mail(fmt.Sprint("costly", m), ".docx", files...))
	}
	return all
}

func pdfMails(mails int) (all [][]byte) {
	files := slices.Repeat([][]byte{filetexttest.PDF("Lease", 300)}, 4)
	for m := range mails {
		all = append(all, filetexttest.Mail(fmt.Sprint("costly", m), ".pdf", files...))
	}
	return all
}

// distinctWordsMail is the worst case for the full-text index: four tables of 4 MiB, in
// which no value occurs twice.
func distinctWordsMail() [][]byte {
	random := rand.New(rand.NewPCG(1, 1))
	files := make([][]byte, 4)
	for i := range files {
		for len(files[i]) < 4<<20 {
			files[i] = fmt.Appendf(files[i], "%d,%d\n", random.Uint32(), random.Uint32())
		}
	}
	return [][]byte{filetexttest.Mail("costly", ".csv", files...)}
}

func recipientsMail() [][]byte {
	mail := []byte("Cc: ")
	for i := range 5000 {
		mail = fmt.Appendf(mail, "Member %d <member%[1]d@example.org>,\r\n ", i)
	}
	return [][]byte{slices.Concat(bytes.TrimSuffix(mail, []byte(" ")), rawMail("costly", "", "Hello, all."))}
}

// BenchmarkCostlyMail reports the peak memory of a process that stores costly mail and,
// for a daemon, how long the ordinary webhooks beside it take. Use -benchtime 1x.
func BenchmarkCostlyMail(b *testing.B) {
	for _, input := range costlyInputs {
		mails := sync.OnceValue(input.mails)
		for _, store := range []string{"sqlite", "neo4j"} {
			open := func(b *testing.B) *site {
				location := filepath.Join(b.TempDir(), "skein.db")
				if store == "neo4j" {
					location = neo4jtest.Server(b)
				}
				return newSite(b, graphtest.Open(b, location), hookSource)
			}
			b.Run(store+"/import/"+input.name, func(b *testing.B) { benchCostlyImport(b, open(b), mails()) })
			b.Run(store+"/webhook/"+input.name, func(b *testing.B) { benchCostlyWebhooks(b, open(b), mails()) })
		}
	}
}

func benchCostlyImport(b *testing.B, s *site, mails [][]byte) {
	var mbox bytes.Buffer
	for _, mail := range mails {
		fmt.Fprintf(&mbox, "From ada@example.com Mon Jan  5 09:00:00 2026\n%s\n", mail)
	}
	cmd := s.command("import", "-", "--no-embed")
	cmd.Stdin = &mbox
	b.ResetTimer()
	if err := cmd.Start(); err != nil {
		b.Fatal(err)
	}
	peak := 0.0
	s.eventually("the import to end", func() bool {
		now := peakMiB(cmd.Process.Pid)
		peak = max(peak, now)
		return now == 0
	})
	if err := cmd.Wait(); err != nil || s.c.Now().Messages != len(mails) {
		b.Fatalf("%d messages, %v", s.c.Now().Messages, err)
	}
	b.ReportMetric(peak, "peak-MiB")
}

func benchCostlyWebhooks(b *testing.B, s *site, mails [][]byte) {
	p := s.serve("--no-embed")
	p.deliver("hook", benchMail(0))
	b.ResetTimer()
	var senders sync.WaitGroup
	for _, mail := range mails {
		senders.Go(func() {
			for again := true; again; {
				again = p.post("hook", mail) == http.StatusServiceUnavailable
			}
		})
	}
	stored := make(chan struct{})
	go func() {
		senders.Wait()
		close(stored)
	}()

	var took []time.Duration
	for ticks, waiting := time.Tick(50*time.Millisecond), true; waiting; {
		began := time.Now()
		p.deliver("hook", ordinaryMail(len(took)+1))
		took = append(took, time.Since(began))
		select {
		case <-stored:
			waiting = false
		case <-ticks:
		}
	}
	if got, want := s.c.Now().Messages, 1+len(mails)+len(took); got != want {
		b.Fatalf("%d messages, want %d", got, want)
	}
	b.ReportMetric(peakMiB(p.cmd.Process.Pid), "peak-MiB")
	b.ReportMetric(slices.Max(took).Seconds()*1000, "slowest-ms")
}

// ordinaryMail has a small attachment every second time.
func ordinaryMail(n int) []byte {
	if n%2 == 0 {
		return filetexttest.Mail(fmt.Sprint(n), ".docx", filetexttest.DOCX(fmt.Sprint("Order ", n), 100))
	}
	return benchMail(int64(n))
}

// peakMiB returns the highest resident memory of a process, or 0 once it has ended. The
// figure that Wait gives would include its parent's.
func peakMiB(pid int) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	number, _, _ := strings.Cut(rest, "kB")
	kib, _ := strconv.ParseFloat(strings.TrimSpace(number), 64)
	return kib / 1024
}
