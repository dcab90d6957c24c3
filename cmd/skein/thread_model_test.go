package main

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/skein/skein/internal/testkit/embeddertest"
)

func TestAllWorksWithoutTheModelForThreads(t *testing.T) {
	small := embeddertest.Folder(t)
	_, withinCache, _ := strings.Cut(filepath.ToSlash(small), "/skein/models/")
	cache := t.TempDir()
	link := filepath.Join(cache, "skein", "models", withinCache)
	if err := os.MkdirAll(filepath.Dir(link), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(small, link); err != nil {
		t.Fatal(err)
	}
	var requests atomic.Int64
	hub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		w.WriteHeader(http.StatusForbidden)
	}))
	defer hub.Close()
	s := newSite(t, ownStore(t), "", "HF_ENDPOINT="+hub.URL, "XDG_CACHE_HOME="+cache, "LocalAppData="+cache)
	sample, err := filepath.Abs("../../examples/sample.mbox")
	if err != nil {
		t.Fatal(err)
	}

	s.prints(`Search works, but does without`, "import", sample)
	asked := requests.Swap(0)
	s.prints(`"pending_threads":`, "search", "what discount did the customer get?", "--json")
	s.prints(`not downloaded yet`, "import", sample)
	if asked == 0 || requests.Load() > 0 {
		t.Errorf("the first import asked the hub %d times, and a search and the next import %d times", asked, requests.Load())
	}
	s.prints(`Search works, but does without`, "embed")
	if requests.Load() == 0 {
		t.Error("embed did not try again")
	}

	s.env = append(s.env, "SKEIN_EMBEDDING_THREAD_MODEL=sentence-transformers/all-MiniLM-L6-v2")
	s.prints(`5 threads embedded`, "embed")
	s.env = append(s.env, "SKEIN_EMBEDDING_THREAD_MODEL="+filepath.Join(cache, "absent"))
	s.prints(`no such folder`, "embed")
}
