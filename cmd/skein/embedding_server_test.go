package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/skein/skein/internal/testkit/graphtest"
)

// A pickyServer refuses the texts that hold "poison", and all while it is down.
type pickyServer struct{ down, lenient atomic.Bool }

func (e *pickyServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request struct{ Input []string }
	_ = json.NewDecoder(r.Body).Decode(&request) // A bad request gets no vectors.
	poisoned := slices.ContainsFunc(request.Input, func(text string) bool { return strings.Contains(text, "poison") })
	switch {
	case e.down.Load():
		http.Error(w, "the model is loading", http.StatusServiceUnavailable)
	case poisoned && !e.lenient.Load():
		http.Error(w, "cannot embed poison", http.StatusBadRequest)
	default:
		var data []string
		for i, text := range request.Input {
			data = append(data, fmt.Sprintf(`{"index":%d,"embedding":[%d,9]}`, i, len(text)))
		}
		fmt.Fprintf(w, `{"data":[%s]}`, strings.Join(data, ","))
	}
}

// siteWithServer returns a site that has imported a message for each text, with what that printed.
func siteWithServer(t *testing.T, store graphtest.Store, e http.Handler, texts ...string) (*site, string) {
	server := httptest.NewServer(e)
	t.Cleanup(server.Close)
	s := newSite(t, store, "", "SKEIN_EMBEDDING_URL="+server.URL, "SKEIN_EMBEDDING_MODEL=small")
	var lines []byte
	for i, text := range texts {
		lines = fmt.Appendf(lines, `{"message_id":"m%d","text":%q}`+"\n", i, text)
	}
	path := filepath.Join(t.TempDir(), "mail.jsonl")
	if err := os.WriteFile(path, lines, 0o600); err != nil {
		t.Fatal(err)
	}
	return s, s.run(0, "import", path)
}

func (s *site) wantIn(out string, wants ...string) {
	s.Helper()
	for _, want := range wants {
		if !strings.Contains(out, want) {
			s.Errorf("no %q in:\n%s", want, out)
		}
	}
}

func TestSearchAnswersByWordsWhenTheEmbeddingServerFails(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, store graphtest.Store) {
		var server pickyServer
		s, _ := siteWithServer(t, store, &server, "The rent is 1200.")
		s.run(0, "remember", "Rent is paid monthly.")
		if out := s.run(0, "search", "rent", "--json"); strings.Contains(out, "words_only") {
			t.Errorf("with a working server:\n%s", out)
		}

		server.down.Store(true)
		s.wantIn(s.run(0, "search", "rent", "--json"), `"words_only":true`, "The rent is 1200.", "Rent is paid monthly.")
		s.wantIn(s.run(0, "recall", "rent", "--json"), "Rent is paid monthly.", `"pending_embeddings":1`)

		s.wantIn(s.run(0, "search", "rent"), "Searched by words only: embedding server", "HTTP 503")
		s.run(0, "remember", "The deposit is 2400.")

		key := s.adminKey()
		p := s.serve("--no-embed")
		_, answer := p.ask("GET /v1/search?q=rent&collection="+s.c.Name(), key, "")
		s.wantIn(answer, `"words_only":true`, "The rent is 1200.")
		_, toAgent := p.ask("POST /mcp", key, fmt.Sprintf(
			`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"search","arguments":{"query":"rent","collection":%q}}}`, s.c.Name()))
		s.wantIn(toAgent, `"words_only":true`, "The rent is 1200.")
		if strings.Contains(answer+toAgent, "127.0.0.1") {
			t.Errorf("the answer names the server: %s", answer)
		}
	})
}

func TestSearchByMeaningAloneFailsWithItsServer(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, store graphtest.Store) {
		s, _ := siteWithServer(t, store, &pickyServer{}, "The rent is 1200.")
		s.wantIn(s.run(1, "search", "poison", "--mode", "semantic"), "embedding server", "HTTP 400")
	})
}

func TestARefusedTextDoesNotStopTheBacklog(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, store graphtest.Store) {
		var server pickyServer
		s, out := siteWithServer(t, store, &server, "The rent is 1200.", "Rat poison is in the cellar.", "The roof leaks.")
		s.wantIn(out, "refused 1 chunk")
		if n := s.c.Now().Pending; n != 0 {
			t.Errorf("%d chunks are pending", n)
		}
		s.wantIn(s.run(0, "rejects"), "message "+s.c.All()[1].ID.String(), "HTTP 400", "skein embed --reset")
		s.wantIn(s.run(0, "search", "cellar"), "Rat poison")
		if out := s.run(0, "search", "hello", "--mode", "semantic"); strings.Contains(out, "Rat poison") {
			t.Errorf("the refused text matches by meaning:\n%s", out)
		}
		s.run(0, "check")

		server.down.Store(true)
		s.run(0, "remember", "Keep poison from the cat.")
		s.run(0, "remember", "The cat is black.")
		server.down.Store(false)
		s.wantIn(s.run(0, "embed"), "1 chunk embedded")
		s.wantIn(s.run(0, "rejects"), "memory ")
		s.wantIn(s.run(0, "recall", "poison"), "Keep poison from the cat.")

		server.lenient.Store(true)
		s.wantIn(s.run(0, "embed", "--reset"), "5 chunks embedded")
		s.wantIn(s.run(0, "stats", "--json"), `"rejects":0`)
	})
}

func TestACollectionOfRefusedTextsKnowsItsModel(t *testing.T) {
	graphtest.EachStore(t, func(t *testing.T, store graphtest.Store) {
		s, _ := siteWithServer(t, store, &pickyServer{}, "Rat poison is in the cellar.")
		if state := s.c.Now(); state.Pending != 0 || state.Embedding.Model != "small" || state.Embedding.Dimensions != 2 {
			t.Errorf("state = %+v", state)
		}
		s.wantIn(s.run(0, "search", "cellar"), "Rat poison")
	})
}
