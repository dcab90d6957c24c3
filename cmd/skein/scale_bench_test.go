package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/testkit/embeddertest"
	"github.com/skein/skein/internal/testkit/graphtest"
)

// These benchmarks compare cases by their own metrics, so run them with -benchtime 1x.

// BenchmarkScale imports the mbox at SKEIN_BENCH_MAIL once, and ten times under other
// ids. It then asks the questions in SKEIN_BENCH_QUESTIONS, with random vectors in the store.
func BenchmarkScale(b *testing.B) {
	questions := benchQuestions(b)
	for _, copies := range []int{1, 10} {
		b.Run(fmt.Sprint("copies=", copies), func(b *testing.B) {
			s := newSQLiteSite(b)
			s.reportImport(b, func(w io.Writer) {
				for set := range copies {
					if err := writeRenamed(w, os.Getenv("SKEIN_BENCH_MAIL"), set); err != nil {
						b.Fatal(err)
					}
				}
			})
			embedRandomly(b, s.c)
			s.reportSearch(b, questions)
		})
	}
}

// BenchmarkNeighbours searches a small collection, alone and among a thousand others
// that have the same words.
func BenchmarkNeighbours(b *testing.B) {
	questions := benchQuestions(b)
	for _, neighbours := range []int{0, 1000} {
		b.Run(fmt.Sprint("neighbours=", neighbours), func(b *testing.B) {
			shared := graphtest.Open(b, filepath.Join(b.TempDir(), "skein.db"))
			s := newSite(b, shared, "")
			fill := func(c graphtest.Collection) {
				mails := make([]connectors.Message, 50)
				for i := range mails {
					mails[i] = graphtest.Mail(fmt.Sprint(i), questions[i%len(questions)], fmt.Sprint("thread", i/4))
				}
				c.Add(mails...)
				embedRandomly(b, c)
			}
			for i := range neighbours + 1 {
				if i == neighbours/2 {
					fill(s.c)
				} else {
					fill(shared.NewCollection(b))
				}
			}
			s.reportSearch(b, questions)
		})
	}
}

// BenchmarkLongThread imports 10,000 mails, newest first, in threads of four and as one chain of replies.
func BenchmarkLongThread(b *testing.B) {
	const mails = 10_000
	for _, length := range []int64{4, mails} {
		b.Run(fmt.Sprint("length=", length), func(b *testing.B) {
			newSQLiteSite(b).reportImport(b, func(w io.Writer) {
				for n := int64(mails - 1); n >= 0; n-- {
					fmt.Fprintf(w, "From ada@example.com Mon Jan  5 09:00:00 2026\n%s\n", chainedMail(n, n-n%length))
				}
			})
		})
	}
}

// chainedMail answers the mail before it, and refers to its thread's first and latest, as mail programs do.
func chainedMail(n, first int64) []byte {
	var references string
	for earlier := first; earlier < n; earlier = max(earlier+1, n-9) {
		references += fmt.Sprintf(" <%d@example.com>", earlier)
	}
	mail := rawMail(fmt.Sprint(n), "", strings.Repeat(fmt.Sprintf("Please send order %d to the workshop by Friday. ", n), 20))
	return bytes.Replace(mail, []byte("Lease"), fmt.Appendf(nil, "Lease %d\r\nReferences:%s", first, references), 1)
}

func benchQuestions(b *testing.B) []string {
	lines, err := os.ReadFile(os.Getenv("SKEIN_BENCH_QUESTIONS"))
	if err != nil {
		b.Skip("SKEIN_BENCH_QUESTIONS names no file of questions")
	}
	return strings.Split(strings.TrimSpace(string(lines)), "\n")
}

func newSQLiteSite(b *testing.B) *site {
	return newSite(b, graphtest.Open(b, filepath.Join(b.TempDir(), "skein.db")), "")
}

// writeRenamed writes an mbox with the ids of its mails and threads moved to a set of their own.
func writeRenamed(w io.Writer, path string, set int) error {
	mbox, err := os.Open(path)
	if err != nil {
		return err
	}
	defer mbox.Close()
	var (
		lines          = bufio.NewReader(mbox)
		inHeader, isID bool
	)
	for {
		line, err := lines.ReadBytes('\n')
		inHeader = inHeader && len(bytes.TrimSpace(line)) > 0 || bytes.HasPrefix(line, []byte("From "))
		if inHeader && line[0] != ' ' && line[0] != '\t' {
			name, _, _ := bytes.Cut(line, []byte(":"))
			isID = false
			switch strings.ToLower(string(name)) {
			case "message-id", "in-reply-to", "references":
				isID = true
			case "thread-index", "x-gm-thrid": //nolint:misspell // It is Gmail's name.
				line = append([]byte("X-Was-"), line...)
			}
		}
		if inHeader && isID {
			line = bytes.ReplaceAll(line, []byte("<"), fmt.Append(nil, "<", set, "."))
		}
		if _, failed := w.Write(line); failed != nil || err == io.EOF {
			return failed
		} else if err != nil {
			return err
		}
	}
}

// reportImport pipes an mbox into the binary.
func (s *site) reportImport(b *testing.B, write func(io.Writer)) {
	cmd := s.command("import", "-", "--no-embed")
	cmd.Stderr = os.Stderr
	pipe, _ := cmd.StdinPipe()
	began := time.Now()
	if err := cmd.Start(); err != nil {
		b.Fatal(err)
	}
	gauge := &memoryGauge{Writer: pipe, pid: cmd.Process.Pid}
	mbox := bufio.NewWriterSize(gauge, 1<<20)
	write(mbox)
	if err := errors.Join(mbox.Flush(), pipe.Close(), cmd.Wait()); err != nil {
		b.Fatal(err)
	}
	took := time.Since(began)
	messages := float64(s.c.Now().Messages)
	b.ReportMetric(messages, "messages")
	b.ReportMetric(messages/took.Seconds(), "messages/s")
	b.ReportMetric(messages/processorTime(cmd).Seconds(), "messages/cpu-s")
	b.ReportMetric(gauge.peak, "import-MiB")
}

func processorTime(cmd *exec.Cmd) time.Duration {
	return cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
}

// A memoryGauge notes the most memory that a process has while it is written to.
type memoryGauge struct {
	io.Writer
	pid  int
	peak float64
}

func (g *memoryGauge) Write(p []byte) (int, error) {
	g.peak = max(g.peak, residentMiB(g.pid))
	return g.Writer.Write(p)
}

// reportSearch times each question, after one that loads the model and the vectors.
func (s *site) reportSearch(b *testing.B, questions []string) {
	cmd := s.command("search", "-", "--json")
	cmd.Stderr = os.Stderr
	input, _ := cmd.StdinPipe()
	output, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		b.Fatal(err)
	}
	var (
		answers = bufio.NewReader(output)
		took    []time.Duration
	)
	for _, question := range append([]string{"first question"}, questions...) {
		began := time.Now()
		fmt.Fprintln(input, question)
		if answer, err := answers.ReadString('\n'); err != nil || !strings.Contains(answer, `"hits"`) {
			b.Fatalf("%q got %s, %v", question, answer, err)
		}
		took = append(took, time.Since(began))
	}
	if err := errors.Join(input.Close(), cmd.Wait()); err != nil {
		b.Fatal(err)
	}
	reportLatencies(b, took[1:])
	b.ReportMetric(processorTime(cmd).Seconds()*1000/float64(len(took)), "cpu-ms/search")
}

// embedRandomly gives each chunk a vector that passes for the default model's.
func embedRandomly(b *testing.B, c graphtest.Collection) {
	e := embeddertest.Default(b)
	sample, err := e.Embed(b.Context(), []string{"sample"})
	if err != nil {
		b.Fatal(err)
	}
	embedding := &model.Embedding{Model: e.Model(), Dimensions: len(sample[0])}
	random := rand.New(rand.NewPCG(1, 1))
	for ; c.Now().Pending > 0; embedding = nil {
		pending, err := c.Backlog(b.Context(), 10_000)
		changes := &model.Changeset{Embedding: embedding}
		for _, p := range pending {
			values := make([]float32, len(sample[0]))
			for i := range values {
				values[i] = float32(math.Copysign(1/math.Sqrt(float64(len(values))), random.Float64()-0.5))
			}
			changes.Vectors = append(changes.Vectors, model.Vector{Chunk: p.Chunk, Values: values})
		}
		if err := c.Update(b.Context(), func(context.Context, store.Reader) (*model.Changeset, error) { return changes, err }); err != nil {
			b.Fatal(err)
		}
	}
}
