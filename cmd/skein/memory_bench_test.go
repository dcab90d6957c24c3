package main

import (
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/connectors/files"
	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/embed/embedder"
	"github.com/skein/skein/internal/testkit/embeddertest"
	"github.com/skein/skein/internal/testkit/graphtest"
	"github.com/skein/skein/internal/testkit/neo4jtest"
)

const (
	fewMemories  = 1000
	manyMemories = 100_000
	// timedWrites is how many memories are written one by one, and timedSearches how many processes are started.
	timedWrites   = 200
	timedSearches = 40
	// exactQuestions is how many questions are also answered by scoring every memory, which takes seconds.
	exactQuestions = 40
)

var benchAgent = memory.Agent{Name: "bench", Writer: "bench/1", Trust: model.Normal}

// BenchmarkMemories compares collections of 1,000 and 100,000 memories. These are sentences of the mail at
// SKEIN_BENCH_MAIL, with the default model's vectors, and it asks them the questions in SKEIN_BENCH_QUESTIONS.
// SKEIN_BENCH_VECTORS may name a file that keeps the vectors for the next run. Run it with -benchtime 1x.
func BenchmarkMemories(b *testing.B) {
	questions := benchQuestions(b)
	inputs := benchInputs(b, manyMemories+timedWrites)
	vectors := openVectorFile(b)
	run := func(b *testing.B, location func() string) {
		few := newMemorySite(b, location())
		many := newMemorySite(b, location())
		few.rememberAll(inputs[:fewMemories])
		took := many.rememberAll(inputs[:manyMemories])
		few.embed(vectors)
		many.embed(vectors)
		vectors.save(b)

		b.Run("bulk", func(b *testing.B) { b.ReportMetric(manyMemories/took.Seconds(), "memories/s") })
		b.Run("recall", func(b *testing.B) { many.reportRecall(b, questions) })
		b.Run("agreement", func(b *testing.B) { many.reportAgreement(b, questions) })
		b.Run("remember", func(b *testing.B) {
			compare(b, few, many, timedWrites, func(s memorySite, i int) {
				_, err := s.memories.Remember(b.Context(), benchAgent, inputs[manyMemories+i], nil)
				s.must(err)
			})
		})
		b.Run("search", func(b *testing.B) {
			compare(b, newMemorySite(b, location()), many, timedSearches, func(s memorySite, i int) {
				s.run(0, "search", "--json", "--", questions[i%len(questions)])
			})
		})
	}
	b.Run("sqlite", func(b *testing.B) { run(b, func() string { return filepath.Join(b.TempDir(), "skein.db") }) })
	b.Run("neo4j", func(b *testing.B) { run(b, func() string { return neo4jtest.Server(b) }) })
}

// compare times a step on two sites by turns, so that both meet the same noise.
func compare(b *testing.B, small, large memorySite, times int, step func(s memorySite, i int)) {
	var took [2][]time.Duration
	for i := range times {
		for j, s := range []memorySite{small, large} {
			began := time.Now()
			step(s, i)
			took[j] = append(took[j], time.Since(began))
		}
	}
	b.ReportMetric(medianMillis(took[0]), "small-p50-ms")
	b.ReportMetric(medianMillis(took[1]), "large-p50-ms")
	b.ReportMetric(medianMillis(took[1])/medianMillis(took[0]), "ratio")
}

func medianMillis(took []time.Duration) float64 {
	slices.Sort(took)
	return took[len(took)/2].Seconds() * 1000
}

var sentencePattern = regexp.MustCompile(`[A-Z][^.!?]{30,200}[.!?]`)

// benchInputs returns distinct sentences. Every fourth is a value of a fact, and each fact has three values.
func benchInputs(b *testing.B, count int) []memory.Input {
	var inputs []memory.Input
	seen := map[string]bool{}
	add := func(sentence string) {
		if seen[sentence] {
			return
		}
		seen[sentence] = true
		in := memory.Input{Text: sentence}
		if len(inputs)%4 == 0 {
			in.Subject = fmt.Sprint("Account ", len(inputs)/12)
			in.Key = "note"
		}
		inputs = append(inputs, in)
	}
	noCursor := func(context.Context, connectors.Stream) (string, error) { return "", nil }
	mail := &files.Connector{Paths: []string{os.Getenv("SKEIN_BENCH_MAIL")}}
	err := mail.Sync(b.Context(), noCursor, func(_ context.Context, batch connectors.Batch) error {
		for _, m := range batch.Messages {
			for _, sentence := range sentencePattern.FindAllString(strings.Join(strings.Fields(m.OwnText), " "), -1) {
				add(sentence)
			}
		}
		return nil
	})
	if err != nil || len(inputs) < count {
		b.Fatalf("SKEIN_BENCH_MAIL gives %d of %d sentences, with the error %v", len(inputs), count, err)
	}
	return inputs[:count]
}

// A vectorFile is the default model, but embeds each text only once.
type vectorFile struct {
	embedder.Embedder
	path   string
	byText map[string][]float32
	grown  bool
}

func openVectorFile(b *testing.B) *vectorFile {
	path := cmp.Or(os.Getenv("SKEIN_BENCH_VECTORS"), filepath.Join(b.TempDir(), "vectors"))
	v := &vectorFile{Embedder: embeddertest.Default(b), path: path, byText: map[string][]float32{}}
	f, err := os.Open(path)
	if err != nil {
		return v
	}
	if err := errors.Join(gob.NewDecoder(f).Decode(&v.byText), f.Close()); err != nil {
		b.Fatal(err)
	}
	return v
}

func (v *vectorFile) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	unknown := slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return v.byText[text] != nil })
	made, err := v.Embedder.Embed(ctx, unknown)
	if err != nil {
		return nil, err
	}
	for i, text := range unknown {
		v.byText[text] = made[i]
		v.grown = true
	}
	vectors := make([][]float32, len(texts))
	for i, text := range texts {
		vectors[i] = v.byText[text]
	}
	return vectors, nil
}

func (v *vectorFile) save(b *testing.B) {
	if !v.grown {
		return
	}
	f, err := os.Create(v.path)
	if err != nil {
		b.Fatal(err)
	}
	if err := errors.Join(gob.NewEncoder(f).Encode(v.byText), f.Close()); err != nil {
		b.Fatal(err)
	}
	v.grown = false
}

// A memorySite is a collection with one mail, so that a search has something to embed its question for.
type memorySite struct {
	*site
	memories *memory.Store
}

func newMemorySite(b *testing.B, location string) memorySite {
	db := graphtest.Open(b, location)
	e := embeddertest.Default(b)
	s := memorySite{site: newSite(b, db, "")}
	s.memories = memory.NewStore(s.c, func(context.Context) (embedder.Embedder, error) {
		return e, nil
	})
	s.c.Add(graphtest.Mail("lease", "The lease is signed."))
	s.embed(e)
	return s
}

func (s memorySite) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s memorySite) rememberAll(inputs []memory.Input) time.Duration {
	began := time.Now()
	for batch := range slices.Chunk(inputs, memory.MaxBulk) {
		_, err := s.memories.RememberAll(s.Context(), benchAgent, batch, nil)
		s.must(err)
	}
	return time.Since(began)
}

func (s memorySite) embed(e embedder.Embedder) {
	_, err := embeddertest.EmbedChunks(s.Context(), s.c, e)
	s.must(err)
}

func (s memorySite) recall(question string, limit int) []memory.Memory {
	found, err := s.memories.Recall(s.Context(), benchAgent, memory.Query{Text: question, Limit: limit})
	s.must(err)
	return found.Memories
}

// reportRecall times each question with its embedding, after one that fills the caches.
func (s memorySite) reportRecall(b *testing.B, questions []string) {
	s.recall("first question", 10)
	var took []time.Duration
	for _, question := range questions {
		began := time.Now()
		s.recall(question, 10)
		took = append(took, time.Since(began))
	}
	reportLatencies(b, took)
}

// reportAgreement counts how many of a recall's ten places score as well as the tenth of an exact recall,
// and how often the first place is as good as the exact one.
func (s memorySite) reportAgreement(b *testing.B, questions []string) {
	var places, agreed, firsts, asked float64
	for some := range slices.Chunk(questions, max(1, len(questions)/exactQuestions)) {
		exact := s.recall(some[0], 0)
		exact = exact[:min(len(exact), 10)]
		found := s.recall(some[0], 10)
		if len(exact) == 0 || len(found) == 0 {
			b.Fatalf("%q finds nothing", some[0])
		}
		asked++
		places += float64(len(exact))
		for _, m := range found {
			if m.Score >= exact[len(exact)-1].Score {
				agreed++
			}
		}
		if found[0].Score == exact[0].Score {
			firsts++
		}
	}
	b.ReportMetric(asked, "questions")
	b.ReportMetric(100*agreed/places, "top-10-%")
	b.ReportMetric(100*firsts/asked, "first-%")
}
