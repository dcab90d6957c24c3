package main

import (
	"fmt"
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

	asksHub := func(want bool, printed string, args ...string) {
		t.Helper()
		s.prints(printed, args...)
		if asked := requests.Swap(0) > 0; asked != want {
			t.Errorf("skein %v asked the hub: %v", args, asked)
		}
	}
	var many strings.Builder
	for n := range 1000 {
		fmt.Fprintf(&many, `{"message_id":"%d","kind":"chat","conversation":"%[1]d","text":"ok"}`+"\n", n)
	}
	more := filepath.Join(cache, "more.jsonl")
	if err := os.WriteFile(more, []byte(many.String()), 0o600); err != nil {
		t.Fatal(err)
	}

	const fault = "Search works, but does without"
	asksHub(false, "12 new", "import", sample)
	asksHub(false, `"pending_threads":`, "search", "what discount did the customer get?", "--json")
	asksHub(true, fault, "import", more)
	asksHub(false, "not downloaded yet", "import", more)
	asksHub(true, fault, "embed")

	s.env = append(s.env, "SKEIN_EMBEDDING_THREAD_MODEL=sentence-transformers/all-MiniLM-L6-v2")
	s.prints(`5 threads embedded`, "embed")
	s.env = append(s.env, "SKEIN_EMBEDDING_THREAD_MODEL="+filepath.Join(cache, "absent"))
	s.prints(`no such folder`, "embed")
}
