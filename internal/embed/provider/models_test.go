package provider_test

import (
	"encoding/binary"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/skein/skein/internal/embed/embedder"
	"github.com/skein/skein/internal/embed/huggingface"
	"github.com/skein/skein/internal/embed/provider"
	"github.com/skein/skein/internal/testkit/embeddertest"
)

func fetch(t *testing.T, model string) embedder.Embedder {
	t.Helper()
	e, err := provider.Open(t.Context(), provider.Options{Model: model})
	embeddertest.Need(t, err)
	return e
}

func embedBothWays(t *testing.T, e embedder.Embedder, text string) (question, passage []float32) {
	t.Helper()
	question, err := e.EmbedQuestion(t.Context(), text)
	if err != nil {
		t.Fatal(err)
	}
	passages, err := e.Embed(t.Context(), []string{text})
	if err != nil {
		t.Fatal(err)
	}
	return question, passages[0]
}

// matchReference compares with the float32 vectors that bench/onnx/reference.py wrote.
func matchReference(t *testing.T, e embedder.Embedder, file string) {
	t.Helper()
	var references []struct {
		Text              string
		Question, Passage []byte
	}
	data, err := os.ReadFile(filepath.Join("testdata", file))
	if err != nil || json.Unmarshal(data, &references) != nil || len(references) == 0 {
		t.Fatalf("%s has no references (%v)", file, err)
	}
	cosine := func(got []float32, packed []byte) float64 {
		want := make([]float32, len(got))
		if _, err := binary.Decode(packed, binary.LittleEndian, want); err != nil {
			t.Fatal(err)
		}
		return dot(got, want)
	}
	for _, ref := range references {
		question, passage := embedBothWays(t, e, ref.Text)
		if q, p := cosine(question, ref.Question), cosine(passage, ref.Passage); !(min(q, p) >= 0.998) {
			t.Errorf("%.40q: cosine %f as a question, and %f as a passage", ref.Text, q, p)
		}
	}
}

func TestE5GetsItsPrefixes(t *testing.T) {
	const id = "intfloat/e5-small-v2"
	matchReference(t, fetch(t, id), "e5.json")
	folder, err := huggingface.CachePath("models", id, "main")
	if err != nil {
		t.Fatal(err)
	}
	matchReference(t, fetch(t, folder), "e5.json")
}
