package storetest

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/skein/skein/internal/base/model"
)

func (f *fixture) id(key string) model.ID { return f.ns.Message("email", key) }

func (f *fixture) ids(keys ...string) []model.ID { return each(keys, f.id) }

func (f *fixture) thread(founder string) model.ID { return model.ThreadOf(f.id(founder)) }

// draft returns a new message that is alone in its thread. Each line of text is
// a chunk, and each word a term.
func (f *fixture) draft(key, text string) model.Write {
	m := &model.Message{
		ID: f.id(key), Kind: "email", MessageID: key, Subject: "About " + key,
		Placement: model.Placement{Thread: f.thread(key)},
		Body:      model.Body{OwnText: text, Text: text + "\n> quoted"},
	}
	words := model.Words{Terms: strings.Fields(text), Profile: []byte("\x00\xff" + text)}
	content := &model.Content{Words: words, Chunks: chunksOf(m.ID, text)}
	return model.Write{Message: m, New: true, Content: content}
}

func chunksOf(owner model.ID, text string) (chunks []model.Chunk) {
	start := 0
	for line := range strings.Lines(text) {
		span := model.Span{Start: start, End: start + len(strings.TrimSuffix(line, "\n"))}
		chunks = append(chunks, model.Chunk{ID: model.ChunkID(owner, text[span.Start:span.End]), Span: span})
		start += len(line)
	}
	return chunks
}

// redraft is draft for a message that is stored.
func (f *fixture) redraft(key, text string) model.Write {
	w := f.draft(key, text)
	w.New = false
	return w
}

// reply returns a new message whose stored parent founded the thread.
func (f *fixture) reply(key, parent, text string) model.Write {
	w := f.draft(key, text)
	w.Placement = model.Placement{Thread: f.thread(parent), Parent: f.id(parent), ParentStored: true}
	return w
}

func (f *fixture) person(role model.Role, address, name string) model.Participant {
	return model.Participant{Role: role, ID: f.ns.Person(address), Address: model.Address{Address: address, Name: name}}
}

// threadsOf sums up the threads that consist of writes.
func threadsOf(writes ...model.Write) []model.Thread {
	messages := each(writes, func(w model.Write) *model.Message { return w.Message })
	slices.SortFunc(messages, model.Chronological)
	threads := map[model.ID]model.Thread{}
	for _, m := range messages {
		thread, ok := threads[m.Thread]
		if !ok {
			thread = model.Thread{ID: m.Thread, Subject: m.Subject}
		}
		thread.Count++
		thread.Latest = m.Date
		threads[m.Thread] = thread
	}
	return slices.Collect(maps.Values(threads))
}

func day(n int) time.Time { return time.Date(2026, 1, n, 9, 4, 5, 123456000, time.UTC) }

// numbered returns the keys from first up to, and without, end.
func numbered(first, end int) []string {
	var keys []string
	for i := first; i < end; i++ {
		keys = append(keys, strconv.Itoa(i))
	}
	return keys
}

var narrow, wide = model.Embedding{Model: "narrow", Dimensions: 8}, model.Embedding{Model: "wide", Dimensions: 24}

// direction returns the unit vector that lies at an angle, in degrees, to direction(e, 0).
func direction(e model.Embedding, degrees float64) []float32 {
	sin, cos := math.Sincos(degrees * math.Pi / 180)
	v := make([]float32, e.Dimensions)
	for i := range v {
		v[i] = float32([]float64{cos, sin}[i%2] / math.Sqrt(float64(e.Dimensions)/2))
	}
	return v
}

// vector returns a vector for the chunk of a message that consists of line.
func (f *fixture) vector(key, line string, e model.Embedding, degrees float64) model.Vector {
	return model.Vector{Chunk: model.ChunkID(f.id(key), line), Values: direction(e, degrees)}
}

// crowdSize is above the size at which a back end may turn to a vector index.
const crowdSize = 1200

// addCrowd writes messages that lie nearer to the term "shared" and to
// direction(narrow, 0) than any other test's, and have the facet "crowd".
func (f *fixture) addCrowd() {
	f.Helper()
	const text = "shared shared shared"
	cs := &model.Changeset{Embedding: &narrow}
	for i := range crowdSize {
		w := f.draft("crowd"+strconv.Itoa(i), text)
		w.Date = day(1)
		w.Facets = []string{"crowd"}
		cs.Writes = append(cs.Writes, w)
		cs.Vectors = append(cs.Vectors, f.vector(w.MessageID, text, narrow, 30*float64(i)/crowdSize))
	}
	cs.Threads = threadsOf(cs.Writes...)
	f.apply(cs)
}

// addOutliers writes messages that match what the crowd matches, but worse, in
// the order of their keys. They are later, and have the facet "outlier".
func (f *fixture) addOutliers(keys []string) {
	f.Helper()
	const text = "shared among many other words"
	cs := &model.Changeset{}
	for i, key := range keys {
		w := f.draft(key, text)
		w.Date = day(2 + i)
		w.Facets = []string{"outlier"}
		cs.Writes = append(cs.Writes, w)
		cs.Vectors = append(cs.Vectors, f.vector(key, text, narrow, 50+6*float64(i)))
	}
	cs.Threads = threadsOf(cs.Writes...)
	f.apply(cs)
}
