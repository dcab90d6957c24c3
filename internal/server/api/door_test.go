package api

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/connectors/push"
	"github.com/skein/skein/internal/embed/embedder"
	"github.com/skein/skein/internal/govern/keys"
	"github.com/skein/skein/internal/server/web"
	"github.com/skein/skein/internal/service"
	"github.com/skein/skein/internal/service/brief"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/store/audit"
	"github.com/skein/skein/internal/testkit/embeddertest"
	"github.com/skein/skein/internal/testkit/graphtest"
)

// A door is the handler on a real store.
type door struct {
	*testing.T
	graphtest.Store
	service *service.Service
	handler http.Handler
	woken   []string
}

func eachDoor(t *testing.T, test func(*door)) {
	t.Parallel()
	model := embeddertest.Default(t)
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		d := &door{T: t, Store: s}
		d.service = &service.Service{
			Store: s.Store, Reads: &audit.ReadLog{System: d.system()}, Decoder: push.Receiver{}, Committed: func(*connectors.Batch) {},
			Embedder: func(context.Context) (embedder.Embedder, error) { return model, nil },
			Wake:     func(source, part string) bool { d.woken = append(d.woken, source+" "+part); return true },
		}
		d.handler = Handler(d.service, web.Hosts{"skein.example.com"}, slog.New(slog.NewTextHandler(t.Output(), nil)))
		test(d)
	})
}

func (d *door) system() store.Collection { return (*store.Handle)(d.Store.Store).System() }

func (d *door) must(err error) {
	d.Helper()
	if err != nil {
		d.Fatal(err)
	}
}

// fill adds messages to a collection, with their vectors.
func (d *door) fill(c graphtest.Collection, messages ...connectors.Message) graphtest.Collection {
	c.Add(messages...)
	_, err := embeddertest.EmbedChunks(d.Context(), c, embeddertest.Default(d))
	d.must(err)
	return c
}

func (d *door) key(terms keys.Terms, role keys.Role, collections ...graphtest.Collection) (id, secret string) {
	terms.Agent = cmp.Or(terms.Agent, "agent")
	for _, c := range collections {
		terms.Grants = append(terms.Grants, keys.Grant{Collection: c.Name(), Role: role})
	}
	d.must(terms.Check(time.Now().Add(-time.Hour)))
	key, secret, err := keys.Create(d.Context(), d.system(), audit.Actor{By: audit.Local}, terms)
	d.must(err)
	return key.ID, secret
}

func (d *door) call(secret, method, target string, body any, headers ...string) *httptest.ResponseRecorder {
	var content io.Reader
	if body != nil {
		encoded, err := json.Marshal(body)
		d.must(err)
		content = bytes.NewReader(encoded)
	}
	r := httptest.NewRequestWithContext(d.Context(), method, "http://localhost"+target, content)
	r.Header.Set("Content-Type", "application/json")
	r.Header.Set("Accept", "application/json, text/event-stream")
	if secret != "" {
		r.Header.Set("Authorization", "Bearer "+secret)
	}
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	r.Host = cmp.Or(r.Header.Get("Host"), r.Host)
	w := httptest.NewRecorder()
	d.handler.ServeHTTP(w, r)
	return w
}

func decode[T any](d *door, w *httptest.ResponseRecorder) (value T) {
	d.Helper()
	if w.Code/100 != 2 {
		d.Fatalf("status %d: %s", w.Code, w.Body)
	}
	d.must(json.Unmarshal(w.Body.Bytes(), &value))
	return value
}

type fields = map[string]any

func (d *door) rpc(secret, method string, params fields) *httptest.ResponseRecorder {
	return d.call(secret, http.MethodPost, "/mcp", fields{"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
}

func (d *door) tool(secret, name string, arguments fields) *brief.Answer {
	d.Helper()
	w := d.rpc(secret, "tools/call", fields{"name": name, "arguments": arguments})
	answer := decode[struct {
		Result struct{ StructuredContent *brief.Answer }
	}](d, w).Result.StructuredContent
	if answer == nil {
		d.Fatalf("%s: %s", name, w.Body)
	}
	return answer
}

// letter returns a mail of the given day in January.
func letter(id string, day int, from, to, text string, references ...string) connectors.Message {
	m := graphtest.Mail(id, text, references...)
	m.Date = time.Date(2026, 1, day, 9, 0, 0, 0, time.UTC)
	m.From = connectors.Address{Address: from}
	m.To = []connectors.Address{{Address: to}}
	return m
}
