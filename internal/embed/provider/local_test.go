package provider_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/skein/skein/internal/embed/provider"
	"github.com/skein/skein/internal/testkit/embeddertest"
)

// Stores record this, so a change would cost every user their vectors.
const defaultIdentity = "sentence-transformers/all-MiniLM-L6-v2@f30672685ec9"

func dot(a, b []float32) (sum float64) {
	for i := range a {
		sum += float64(a[i]) * float64(b[i])
	}
	return sum
}

func TestDefaultFindsMeaning(t *testing.T) {
	v, err := embeddertest.Default(t).Embed(t.Context(), []string{
		"what discount did the customer get?",
		"We took fifteen percent off their price.",
		"What did the cat get up to?",
		"",
	})
	if err != nil {
		t.Fatal(err)
	}
	for i := range v {
		if length := dot(v[i], v[i]); len(v[i]) != 384 || !(math.Abs(length-1) < 1e-6) {
			t.Errorf("vector %d has %d values and length %f", i, len(v[i]), length)
		}
	}
	if near, far := dot(v[0], v[1]), dot(v[0], v[2]); near <= far {
		t.Errorf("the answer scores %f, and the other text %f", near, far)
	}
}

func TestConcurrentCallsKeepOrder(t *testing.T) {
	e := embeddertest.Default(t)
	texts := []string{"a rather longer text, which is finished last of them all", "one", "two", "three"}
	together, err := e.Embed(t.Context(), texts)
	if err != nil {
		t.Fatal(err)
	}
	var group sync.WaitGroup
	for i, text := range texts {
		group.Go(func() {
			if alone, err := e.Embed(t.Context(), []string{text}); err != nil || !slices.Equal(alone[0], together[i]) {
				t.Errorf("%q has another vector alone (error %v)", text, err)
			}
		})
	}
	group.Wait()
}

func TestEmbedStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if v, err := embeddertest.Default(t).Embed(ctx, []string{"text"}); v != nil || !errors.Is(err, context.Canceled) {
		t.Errorf("got %d vectors, %v", len(v), err)
	}
}

// isolate returns a copy of the default model, and gives the test an empty cache.
func isolate(t *testing.T) (folder string) {
	t.Helper()
	folder = t.TempDir()
	if err := os.CopyFS(folder, os.DirFS(embeddertest.Folder(t))); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} {
		t.Setenv(name, t.TempDir())
	}
	return folder
}

// useHub serves folder as the main branch of acme/model.
func useHub(t *testing.T, folder string) {
	t.Helper()
	server := httptest.NewServer(http.StripPrefix("/acme/model/resolve/main", http.FileServer(http.Dir(folder))))
	t.Cleanup(server.Close)
	t.Setenv("HF_ENDPOINT", server.URL)
}

func identity(t *testing.T, model string) string {
	t.Helper()
	e, err := provider.Open(t.Context(), provider.Options{Model: model})
	if err != nil {
		t.Fatal(err)
	}
	return e.Model()
}

func TestIdentityFollowsTheFiles(t *testing.T) {
	fromHub := embeddertest.Default(t).Model()
	folder := isolate(t)
	if fromFolder := identity(t, folder); fromHub != defaultIdentity || fromFolder != defaultIdentity {
		t.Errorf("got %s from the hub and %s from a folder", fromHub, fromFolder)
	}

	if err := os.Remove(filepath.Join(folder, "sentence_bert_config.json")); err != nil {
		t.Fatal(err)
	}
	name, digest, _ := strings.Cut(identity(t, folder), "@")
	if name != "folder" || strings.HasSuffix(defaultIdentity, digest) {
		t.Errorf("a changed model is %s@%s", name, digest)
	}
	useHub(t, folder)
	if got, want := identity(t, "acme/model"), "acme/model@"+digest; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestOpenNamesCauseAndFix(t *testing.T) {
	folder := isolate(t)
	useHub(t, folder)
	if err := os.WriteFile(filepath.Join(folder, "config.json"), []byte(`{"model_type":"roberta"}`), 0o644); err != nil {
		t.Fatal(err)
	}
	for model, want := range map[string]string{
		folder:                        `unsupported architecture "roberta", only bert and mpnet; choose another model`,
		"acme/model":                  `unsupported architecture "roberta", only bert and mpnet; choose another model`,
		"acme/typo":                   "HTTP 404 for config.json; check the model's id",
		filepath.Join(folder, "typo"): "no such folder; name a model's folder, or a hub id",
		t.TempDir():                   "no such file or directory; download the whole model",
	} {
		_, err := provider.Open(t.Context(), provider.Options{Model: model})
		if got := fmt.Sprint(err); !strings.HasPrefix(got, "model "+model) || !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
