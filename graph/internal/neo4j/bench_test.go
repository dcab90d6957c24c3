package neo4j

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/storetest"
)

const batchSize = 1000

var benchEmbedding = model.Embedding{Model: "random", Dimensions: 384}

// A mailbox makes up mail: 1 kB of own text, 3 kB of quotes, 300 terms, a 1 kB
// profile, 1.5 chunks and 2 people a message, in threads of 3.
type mailbox struct {
	store.Collection
	ns     model.Namespace
	random *rand.Rand
	zipf   *rand.Zipf
	size   int
}

func newMailbox(b store.Backend) *mailbox {
	name := storetest.RandomName()
	random := rand.New(rand.NewPCG(1, 2))
	return &mailbox{
		Collection: b.Collection(name), ns: model.NamespaceOf(name), random: random,
		zipf: rand.NewZipf(random, 1.2, 30, 100_000),
	}
}

func (box *mailbox) words(n int) []string {
	words := make([]string, n)
	for i := range words {
		words[i] = strconv.FormatUint((box.zipf.Uint64()+1)*2654435761%(1<<30), 36)
	}
	return words
}

func (box *mailbox) vector() []float32 {
	v := make([]float64, benchEmbedding.Dimensions)
	squares := 0.0
	for i := range v {
		v[i] = box.random.NormFloat64()
		squares += v[i] * v[i]
	}
	return each(v, func(x float64) float32 { return float32(x / math.Sqrt(squares)) })
}

func (box *mailbox) id(i int) model.ID { return box.ns.Message("email", strconv.Itoa(i)) }

func (box *mailbox) write(i int) model.Write {
	words := box.words(600)
	m := &model.Message{
		ID: box.id(i), Kind: "email", MessageID: fmt.Sprintf("%020d@mail.example.com", i), Subject: strings.Join(words[:6], " "),
		Date:      time.Unix(1.7e9+600*int64(i), 0).UTC(),
		Placement: model.Placement{Thread: model.ThreadOf(box.id(i - i%3))},
		Body:      model.Body{OwnText: strings.Join(words[:150], " "), Text: strings.Join(words, " ")},
	}
	if i%3 > 0 {
		m.Parent = box.id(i - 1)
		m.ParentStored = true
	}
	content := &model.Content{Words: model.Words{Terms: words[:300], Profile: make([]byte, 1000)}}
	for j := range content.Profile {
		content.Profile[j] = byte(box.random.Uint32())
	}
	for n := range 1 + i%2 {
		content.Chunks = append(content.Chunks,
			model.Chunk{ID: model.ChunkID(m.ID, strconv.Itoa(n)), Span: model.Span{End: 700}, Priority: i % 3})
	}
	for _, role := range []model.Role{model.Sent, model.To} {
		address := model.Address{Address: fmt.Sprintf("person%d@example.com", box.random.IntN(3000)), Name: "Some Person"}
		content.People = append(content.People,
			model.Participant{Role: role, ID: box.ns.Person(address.Address), Address: address})
	}
	m.Details = model.Details{
		From: content.People[0].Address, To: []model.Address{content.People[1].Address},
		Sightings:  []model.Sighting{{Source: "files", Place: "inbox.mbox", Time: m.Date}},
		Provenance: model.Provenance{Claims: model.Claims{Parents: []string{m.MessageID}}, Fingerprint: content.Profile[:128]},
	}
	return model.Write{
		Message: m, New: true, Content: content,
		Facets: []string{"source:files", "from:" + m.From.Address, "to:" + m.To[0].Address},
	}
}

// nextBatch returns a plan that reads as the sink does and adds n messages.
func (box *mailbox) nextBatch(n int) store.Plan {
	changes := &model.Changeset{Records: []model.Record{{
		Kind: model.CursorRecord, Key: "inbox",
		Value: []byte(strconv.Itoa(box.size)),
	}}}
	var known, threads store.Selection
	anchors := store.RecordQuery{Kind: model.AnchorRecord}
	for range n {
		i := box.size
		w := box.write(box.size)
		box.size++
		changes.Writes = append(changes.Writes, w)
		if i%3 == 2 || len(changes.Writes) == n {
			changes.Threads = append(changes.Threads,
				model.Thread{ID: w.Thread, Subject: w.Subject, Count: 1 + i%3, Latest: w.Date})
		}
		known.IDs = append(known.IDs, w.ID, box.id(-i), box.id(-i-1e6))
		known.TwinsOf = append(known.TwinsOf, w.ID)
		anchors.Keys = append(anchors.Keys, w.ID.String())
		if i%20 == 0 {
			threads.Threads = append(threads.Threads, model.ThreadOf(box.id(3*box.random.IntN(1+i/3))))
		}
	}
	return func(ctx context.Context, r store.Reader) (*model.Changeset, error) {
		if _, err := r.Messages(ctx, known); err != nil {
			return nil, err
		}
		if _, err := r.Records(ctx, anchors); err != nil {
			return nil, err
		}
		_, err := r.Messages(ctx, threads)
		return changes, err
	}
}

func (box *mailbox) embedAll(t testing.TB) {
	check(t, update(t.Context(), box, &model.Changeset{Embedding: &benchEmbedding}))
	for {
		backlog, err := box.Backlog(t.Context(), batchSize)
		check(t, err)
		if len(backlog) == 0 {
			return
		}
		vectors := each(backlog, func(p store.Pending) model.Vector { return model.Vector{Chunk: p.Chunk, Values: box.vector()} })
		check(t, update(t.Context(), box, &model.Changeset{Vectors: vectors}))
	}
}

func BenchmarkUpdate(b *testing.B) {
	for _, n := range []int{batchSize, 1} {
		b.Run(fmt.Sprint(n, " messages"), func(b *testing.B) {
			box := newMailbox(open(b))
			for b.Loop() {
				b.StopTimer()
				plan := box.nextBatch(n)
				b.StartTimer()
				check(b, box.Update(b.Context(), plan))
			}
			b.ReportMetric(float64(box.size)/b.Elapsed().Seconds(), "messages/s")
		})
	}
}

// BenchmarkSearch times each call of a search in a collection of 20,000 messages.
func BenchmarkSearch(b *testing.B) {
	box := newMailbox(open(b))
	ctx := b.Context()
	for box.size < 20_000 {
		check(b, box.Update(ctx, box.nextBatch(batchSize)))
	}
	box.embedAll(b)

	spent := map[string]time.Duration{}
	for b.Loop() {
		terms := box.words(15)
		vector := box.vector()
		start := time.Now()
		lap := func(name string, err error) {
			check(b, err)
			spent[name] += time.Since(start)
			start = time.Now()
		}
		_, err := box.State(ctx)
		lap("state", err)
		_, err = box.CountTerms(ctx, terms, 20_000, store.Filter{})
		lap("count", err)
		byTerms, err := box.Match(ctx, store.MatchQuery{Terms: terms, Limit: 100})
		lap("terms", err)
		byVector, err := box.Match(ctx, store.MatchQuery{Vector: vector, Limit: 100})
		lap("vector", err)

		matches := slices.Concat(byTerms, byVector)
		messages := each(matches, func(m store.Match) model.ID { return m.Message })
		threads := each(matches[:120], func(m store.Match) model.ID { return m.Thread })
		_, err = box.Evidence(ctx, store.EvidenceQuery{Messages: messages, Threads: threads, PerThread: 40, Vector: vector})
		lap("evidence", err)
		_, err = box.Threads(ctx, threads[:10])
		lap("results", err)
		_, err = box.Messages(ctx, store.Selection{IDs: messages[:30], Bodies: true})
		lap("results", err)
	}
	for name, d := range spent {
		b.ReportMetric(d.Seconds()*1000/float64(b.N), name+"-ms")
	}
}

func BenchmarkFindings(b *testing.B) { storetest.BenchmarkFindings(b, open(b)) }
