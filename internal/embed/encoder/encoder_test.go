package encoder_test

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/skein/skein/internal/embed/encoder"
	"github.com/skein/skein/internal/embed/huggingface"
	"github.com/skein/skein/internal/testkit/embeddertest"
)

// A reference is what Hugging Face's tokenizer and ONNX Runtime make of a text.
// bench/onnx/reference.py writes all of testdata.
type reference struct {
	Text   string
	IDs    []int32
	Vector []byte // little-endian float32, if any
}

func readTestdata[T any](t *testing.T, name string) []T {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	var items []T
	if err := json.Unmarshal(data, &items); err != nil || len(items) == 0 {
		t.Fatalf("%s: %d items, %v", name, len(items), err)
	}
	return items
}

func load(t testing.TB, dir string) *encoder.Encoder {
	t.Helper()
	return loadPacked(t, dir, "")
}

func loadPacked(t testing.TB, dir, packed string) *encoder.Encoder {
	t.Helper()
	e, err := encoder.Load(dir, packed)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func encode(t testing.TB, e *encoder.Encoder, text string) []float32 {
	t.Helper()
	v, err := e.Encode(text)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func TestTokensMatchHuggingFace(t *testing.T) {
	e := load(t, embeddertest.Folder(t))
	for _, want := range readTestdata[reference](t, "reference.json") {
		if got := e.Tokenize(want.Text); !slices.Equal(got, want.IDs) {
			t.Errorf("%.60q:\n got %v\nwant %v", want.Text, got, want.IDs)
		}
	}
}

func TestEveryCharacterMatchesHuggingFace(t *testing.T) {
	e := load(t, embeddertest.Folder(t))
	for plane, want := range readTestdata[string](t, "planes.json") {
		digest := sha256.New()
		for low := range rune(1 << 16) {
			if r := rune(plane)<<16 | low; utf8.ValidRune(r) {
				fmt.Fprintln(digest, e.Tokenize("a"+string(r)+"b"))
			}
		}
		if hex.EncodeToString(digest.Sum(nil)) != want {
			t.Errorf("a character of Unicode plane %d is read differently", plane)
		}
	}
}

func TestInvalidUTF8IsDropped(t *testing.T) {
	e := load(t, embeddertest.Folder(t))
	if got, want := e.Tokenize("lea\xffse \xe2\x82"), e.Tokenize("lease"); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestVectorsMatchONNXRuntime(t *testing.T) {
	dir := embeddertest.Folder(t)
	fastest := load(t, dir)
	plain := load(t, dir)
	plain.UsePlainKernels()

	for _, ref := range readTestdata[reference](t, "reference.json") {
		if ref.Vector == nil {
			continue
		}
		want := make([]float32, len(ref.Vector)/4)
		if _, err := binary.Decode(ref.Vector, binary.LittleEndian, want); err != nil {
			t.Fatal(err)
		}
		encoders := map[string]*encoder.Encoder{"fastest": fastest}
		if len(ref.IDs) < 32 { // longer texts take the plain kernels seconds
			encoders["plain"] = plain
		}
		for name, e := range encoders {
			if c := cosine(encode(t, e, ref.Text), want); !(c >= 0.995) {
				t.Errorf("%s kernels, %.40q: cosine %f", name, ref.Text, c)
			}
		}
	}
}

func TestEarlierTextsLeaveNoTrace(t *testing.T) {
	e := load(t, embeddertest.Folder(t))
	const text = "the rent is due on Monday"
	want := encode(t, e, text)
	encode(t, e, strings.Repeat("a much longer text about the weather ", 6))
	if !slices.Equal(encode(t, e, text), want) {
		t.Error("the same text gave another vector")
	}
}

func TestAPassAllocatesNothing(t *testing.T) {
	run := load(t, embeddertest.Folder(t)).Pass("the rent is due")
	if n := testing.AllocsPerRun(2, func() { _ = run() }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestUnigramTokensMatchHuggingFace(t *testing.T) {
	// A revision of its own keeps these few files apart from the whole model.
	dir, err := huggingface.Fetch(t.Context(), huggingface.Model{
		ID:       "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
		Revision: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
		Settings: []huggingface.File{{Name: encoder.ConfigFile}, {Name: encoder.SentenceFile}},
		Weights:  huggingface.File{Name: encoder.TokenizerFile},
	}, nil)
	embeddertest.Need(t, err)
	e, err := encoder.LoadTokenizer(dir)
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range readTestdata[reference](t, "unigram.json") {
		if got := e.Tokenize(want.Text); !slices.Equal(got, want.IDs) {
			t.Errorf("%.60q:\n got %v\nwant %v", want.Text, got, want.IDs)
		}
	}
}

func cosine(a, b []float32) float64 {
	var ab, aa, bb float64
	for i := range max(len(a), len(b)) {
		x := float64(a[i])
		y := float64(b[i])
		ab += x * y
		aa += x * x
		bb += y * y
	}
	return ab / math.Sqrt(aa*bb)
}

func BenchmarkLoad(b *testing.B) {
	dir := embeddertest.Folder(b)
	for name, packed := range map[string]string{"first": "", "again": filepath.Join(b.TempDir(), "packed")} {
		b.Run(name, func(b *testing.B) {
			loadPacked(b, dir, packed)
			b.ReportAllocs()
			for b.Loop() {
				loadPacked(b, dir, packed)
			}
		})
	}
}

func BenchmarkEncode(b *testing.B) {
	for _, kernels := range []string{"fastest", "plain"} {
		e := load(b, embeddertest.Folder(b))
		if kernels == "plain" {
			e.UsePlainKernels()
		}
		for _, tokens := range []int{20, 128, 256} {
			b.Run(fmt.Sprintf("%s/%d", kernels, tokens), func(b *testing.B) {
				text := strings.Repeat("word ", tokens-2)
				b.ReportAllocs()
				for b.Loop() {
					encode(b, e, text)
				}
				b.ReportMetric(float64(b.N*tokens)/b.Elapsed().Seconds(), "tokens/s")
			})
		}
	}
}
