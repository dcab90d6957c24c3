package huggingface

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

const weights = "the weights"

func sumOf(content string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(content))) }

func tinyModel() Model {
	return Model{
		ID:       "acme/tiny",
		Revision: "abc",
		Settings: []File{{Name: "sub/config.json"}, {Name: "absent.json", Optional: true}},
		Weights:  File{Name: "weights", SHA256: sumOf(weights)},
	}
}

func serveWeights(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, weights) }

// useHub starts a hub that has tinyModel.
func useHub(t *testing.T, weights http.HandlerFunc) *httptest.Server {
	t.Helper()
	mux := http.NewServeMux()
	mux.HandleFunc("/acme/tiny/resolve/abc/sub/config.json", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "{}") })
	mux.Handle("/acme/tiny/resolve/abc/weights", http.RedirectHandler("/storage", http.StatusFound))
	mux.Handle("/storage", weights)
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	t.Setenv("HF_ENDPOINT", server.URL+"/")
	return server
}

// useCache gives the test an empty cache, and returns tinyModel's place in it.
func useCache(t *testing.T) string {
	t.Helper()
	home := t.TempDir()
	for _, name := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} {
		t.Setenv(name, home)
	}
	cache, err := os.UserCacheDir()
	must(t, err)
	return filepath.Join(cache, "skein/models/acme/tiny/abc")
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantLine(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) || strings.Contains(err.Error(), "\n") {
			t.Errorf("got %v, want one line with %q", err, part)
		}
	}
}

func TestFetchDownloadsOnce(t *testing.T) {
	cached := useCache(t)
	server := useHub(t, serveWeights)
	var done, total int64
	for range 2 {
		dir, err := Fetch(t.Context(), tinyModel(), func(d, t int64) {
			done = d
			total = t
		})
		if err != nil || dir != cached {
			t.Fatalf("got %q, %v, want %q", dir, err, cached)
		}
		server.Close()
	}
	for name, want := range map[string]string{"weights": weights, "sub/config.json": "{}"} {
		if got, err := os.ReadFile(filepath.Join(cached, name)); string(got) != want {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
	if size := int64(len(weights)); done != size || total != size {
		t.Errorf("progress ended at %d of %d, want %d", done, total, size)
	}
}

// Each Fetch opens the lock file anew, so goroutines contend as processes do.
func TestConcurrentFetchesShareOneDownload(t *testing.T) {
	useCache(t)
	var downloads atomic.Int32
	useHub(t, func(w http.ResponseWriter, r *http.Request) {
		downloads.Add(1)
		serveWeights(w, r)
	})
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			dir, err := Fetch(t.Context(), tinyModel(), nil)
			if got, _ := os.ReadFile(filepath.Join(dir, "weights")); string(got) != weights {
				t.Errorf("got %q, %v", got, err)
			}
		})
	}
	group.Wait()
	if n := downloads.Load(); n != 1 {
		t.Errorf("%d downloads", n)
	}
}

func TestFailedFetchLeavesNothing(t *testing.T) {
	for name, test := range map[string]struct {
		weights    http.HandlerFunc
		cause, fix string
	}{
		"missing": {http.NotFound, "HTTP 404 for weights", "check the model's id"},
		"down": {
			func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) },
			"HTTP 502", "--no-embed",
		},
		"altered": {
			func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "other weights") },
			"wrong SHA-256", "model folder",
		},
		"cut short": {
			func(w http.ResponseWriter, r *http.Request) {
				w.Header().Set("Content-Length", "1000")
				serveWeights(w, r)
			},
			io.ErrUnexpectedEOF.Error(), "check the network",
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir := useCache(t)
			useHub(t, test.weights)
			_, err := Fetch(t.Context(), tinyModel(), nil)
			wantLine(t, err, test.cause, test.fix)
			if exists(dir) || exists(dir+".partial") {
				t.Error("files were left behind")
			}

			useHub(t, serveWeights)
			_, err = Fetch(t.Context(), tinyModel(), nil)
			must(t, err)
		})
	}
}

func TestFetchWithoutNetwork(t *testing.T) {
	useCache(t)
	useHub(t, serveWeights).Close()
	_, err := Fetch(t.Context(), tinyModel(), nil)
	wantLine(t, err, "refused", "check the network", "--no-embed")
}

func TestFetchOntoFullDisk(t *testing.T) {
	if !exists("/dev/full") {
		t.Skip("needs /dev/full")
	}
	useCache(t)
	useHub(t, serveWeights)
	m := tinyModel()
	m.Check = func(dir string) error { return os.Symlink("/dev/full", filepath.Join(dir, "weights")) }
	_, err := Fetch(t.Context(), m, nil)
	wantLine(t, err, "no space left", "free some space", "--no-embed")
}

func TestRefusedModelCostsNoWeights(t *testing.T) {
	useCache(t)
	useHub(t, func(http.ResponseWriter, *http.Request) { t.Error("the weights were requested") })
	m := tinyModel()
	m.Check = func(string) error { return errors.ErrUnsupported }
	if _, err := Fetch(t.Context(), m, nil); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("got %v", err)
	}
}

func TestFetchDiscardsAKilledDownload(t *testing.T) {
	dir := useCache(t)
	useHub(t, serveWeights)
	must(t, save(filepath.Join(dir+".partial", "absent.json"), strings.NewReader("stale")))
	_, err := Fetch(t.Context(), tinyModel(), nil)
	must(t, err)
	if exists(filepath.Join(dir, "absent.json")) {
		t.Error("a stale file was kept")
	}
}

func TestFetchStopsWithItsContext(t *testing.T) {
	useCache(t)
	ctx, cancel := context.WithCancel(t.Context())
	useHub(t, func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		<-r.Context().Done()
	})
	if _, err := Fetch(ctx, tinyModel(), nil); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestPathsAreNotIDs(t *testing.T) {
	for _, path := range []string{"", "model", "./model", "../model", "a/..", "/a/b", "a/b/c", "~/model"} {
		if IsID(path) {
			t.Errorf("%q passes for an id", path)
		}
	}
}
