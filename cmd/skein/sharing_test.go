package main

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/skein/skein/internal/sources/journal"
	"github.com/skein/skein/internal/sources/runner"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/lease"
	"github.com/skein/skein/internal/testkit/agentmailtest"
	"github.com/skein/skein/internal/testkit/embeddertest"
	"github.com/skein/skein/internal/testkit/graphtest"
)

func (s *site) system() store.Collection { return (*store.Handle)(s.c.Store).System() }

// holder waits until one of the daemons holds a source.
func (s *site) holder(source string, among ...*process) (found *process) {
	s.Helper()
	s.eventually("a daemon to take "+source, func() bool {
		holders, err := lease.Holders(s.Context(), s.system())
		if err != nil {
			s.Fatal(err)
		}
		return slices.ContainsFunc(among, func(p *process) bool {
			found = p
			return slices.ContainsFunc(holders, func(h lease.Holder) bool {
				return h.PID == p.cmd.Process.Pid && slices.Contains(runner.SourcesOf(h), s.prefix+source)
			})
		})
	})
	return found
}

func TestProcessesShareASourceOnOneFile(t *testing.T) {
	agents := agentmailtest.New(t)
	agents.Add(hosted("first", "", "Hello"))
	// No lease runs out in this test, no schedule comes round, and the source sends no news.
	s := newSite(t, ownStore(t), "lease = '1h'\n"+agentMailSource(agents)+"schedule = '@every 1h'\n")
	awaitRuns := func(n int) {
		s.eventually(count(n, "run"), func() bool {
			runs, _ := journal.Runs(t.Context(), s.system(), "")
			return len(runs) >= n && !runs[0].Finished.IsZero()
		})
	}
	first := s.serve("--no-embed")
	awaitRuns(1)
	second := s.serve("--no-embed")
	key := s.adminKey()
	if out := s.run(0, "runs", "$agents"); !strings.Contains(out, first.address) || strings.Contains(out, second.address) {
		t.Errorf("runs does not show the holder alone:\n%s", out)
	}

	agents.Add(hosted("asked", "", "For a sync now"))
	s.eventually("the other daemon to take the request", func() bool {
		status, _ := second.ask("POST /v1/sources/"+s.prefix+"agents/sync", key, "")
		return status/100 == 2
	})
	s.awaitMessages(2)
	awaitRuns(2)

	agents.Add(hosted("lent", "", "For a command"))
	if out := s.run(0, "sync", "--no-embed"); !strings.Contains(out, "agents: 1 new") {
		t.Errorf("sync beside two daemons:\n%s", out)
	}
	first.stop()
	s.holder("agents", second)

	_ = second.end(os.Kill)
	agents.Add(hosted("restarted", "", "After a crash"))
	s.serve("--no-embed")
	s.awaitMessages(4)
}

// modelServer serves the default model as an OpenAI-compatible server would. Until opened
// has ended, it answers the one question alone.
func modelServer(opened context.Context, t *testing.T, question string) *httptest.Server {
	e := embeddertest.Default(t)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct{ Input []string }
		err := json.NewDecoder(r.Body).Decode(&request)
		var vectors [][]float32
		if err == nil && (opened.Err() != nil || slices.Equal(request.Input, []string{question})) {
			vectors, err = e.Embed(r.Context(), request.Input)
		}
		if err != nil || vectors == nil {
			http.Error(w, "no such model", http.StatusNotFound)
			return
		}
		var data []map[string]any
		for i, v := range vectors {
			data = append(data, map[string]any{"index": i, "embedding": v})
		}
		_ = json.NewEncoder(w).Encode(map[string]any{"data": data}) // The client reports a broken answer.
	}))
	t.Cleanup(server.Close)
	return server
}

func TestANewModelTakesOverWhileKeywordsServe(t *testing.T) {
	opened, open := context.WithCancel(t.Context())
	defer open()
	server := modelServer(opened, t, "ceiling")
	s := newSite(t, ownStore(t), "")
	s.c.Add(graphtest.Mail("roof", "Rain comes through the ceiling."))
	s.run(0, "embed")
	s.run(0, "remember", "The landlord lives upstairs.")
	before := s.c.Now()
	key := s.adminKey()

	s.env = append(s.env, "SKEIN_EMBEDDING_URL="+server.URL, "SKEIN_EMBEDDING_MODEL=next")
	p := s.serve()
	if _, answer := p.ask("GET /v1/search?q=ceiling", key, ""); !strings.Contains(answer, "Rain comes") || !strings.Contains(answer, `"pending_embeddings":1`) {
		t.Errorf("a hybrid search = %s", answer)
	}
	if status, answer := p.ask("GET /v1/search?q=ceiling&mode=semantic", key, ""); status == http.StatusOK {
		t.Errorf("a semantic search = %s", answer)
	}
	if out := s.run(1, "search", "ceiling"); !strings.Contains(out, "embed --reset") {
		t.Errorf("a command's search: %s", out)
	}
	if now := s.c.Now(); now.Embedding != before.Embedding || now.Pending != 0 {
		t.Errorf("a model that failed its trial left %+v", now)
	}

	open()
	s.eventually("the new vectors", func() bool { now := s.c.Now(); return now.Embedding.Model == "next" && now.Pending == 0 })
	if _, answer := p.ask("GET /v1/search?q=leaking+roof", key, ""); !strings.Contains(answer, "Rain comes") || strings.Contains(answer, "pending_embeddings") {
		t.Errorf("a search by meaning = %s", answer)
	}
	s.eventually("the memory's vector", func() bool {
		_, answer := p.ask("GET /v1/memories?q=landlord", key, "")
		return strings.Contains(answer, "upstairs") && !strings.Contains(answer, "pending_embeddings")
	})
	p.stop()
}
