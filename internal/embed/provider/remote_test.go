package provider

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/skein/skein/internal/base/httpclient"
	"github.com/skein/skein/internal/embed/embedder"
)

const (
	testKey   = "sk-secret-key"
	oneVector = `{"data":[{"index":0,"embedding":[3,4]}]}`
)

// instantTimer records pauses instead of making them.
type instantTimer struct{ pauses []time.Duration }

func (t *instantTimer) Start(d time.Duration) { t.pauses = append(t.pauses, d) }
func (t *instantTimer) Stop()                 {}
func (t *instantTimer) C() <-chan time.Time   { return time.After(0) }

// serve returns a client of a server that answers with each handler in turn,
// and then keeps to the last.
func serve(t *testing.T, handlers ...http.HandlerFunc) (*remote, *instantTimer) {
	t.Helper()
	next := make(chan http.HandlerFunc, len(handlers))
	for _, handler := range handlers {
		next <- handler
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		handler := <-next
		if len(next) == 0 {
			next <- handler
		}
		handler(w, r)
	}))
	t.Cleanup(server.Close)
	return connect(t, server.URL+"/v1/?token=secret")
}

func connect(t *testing.T, url string) (*remote, *instantTimer) {
	t.Helper()
	e, err := Open(t.Context(), Options{URL: url, Model: "small", APIKey: testKey + "\n"})
	if err != nil {
		t.Fatal(err)
	}
	r := e.(*remote)
	timer := &instantTimer{}
	r.client.Timer = timer
	return r, timer
}

func reply(status int, body, retryAfter string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", retryAfter)
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func hangUp(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

// openAI answers in reverse order. The vector of the text "n" is [n, 1].
func openAI(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Model string
		Input []string
	}
	err := json.NewDecoder(r.Body).Decode(&request)
	if err != nil || r.Method != http.MethodPost || r.URL.Path != "/v1/embeddings" ||
		r.Header.Get("Authorization") != "Bearer "+testKey ||
		request.Model != "small" || len(request.Input) > batchSize || slices.Contains(request.Input, "") ||
		slices.ContainsFunc(request.Input, func(text string) bool { return len(text) > 8192 }) {
		http.Error(w, "malformed request", http.StatusBadRequest)
		return
	}
	var data []string
	for i, text := range slices.Backward(request.Input) {
		n, _ := strconv.Atoi(text)
		data = append(data, fmt.Sprintf(`{"index":%d,"embedding":[%d,1]}`, i, n))
	}
	fmt.Fprintf(w, `{"data":[%s]}`, strings.Join(data, ","))
}

func wantFailure(t *testing.T, r *remote, texts int, want string) {
	t.Helper()
	_, err := r.Embed(t.Context(), make([]string, texts))
	got := fmt.Sprint(err)
	if !strings.Contains(got, want) || strings.Contains(got, "\n") || strings.Contains(got, "secret") {
		t.Errorf("got %s, want one line with %q and no secret", got, want)
	}
}

func TestRemoteCutsWhatAServerWouldRefuse(t *testing.T) {
	r, _ := serve(t, openAI)
	if _, err := r.EmbedQuestion(t.Context(), strings.Repeat("語", 20_000)); err != nil {
		t.Error(err)
	}
}

func TestRemoteBatchesAndKeepsOrder(t *testing.T) {
	r, _ := serve(t, openAI)
	texts := make([]string, 2*batchSize+5) // the first stays empty
	for i := 1; i < len(texts); i++ {
		texts[i] = strconv.Itoa(i)
	}
	vectors, err := r.Embed(t.Context(), texts)
	if err != nil || len(vectors) != len(texts) || r.Model() != "small" {
		t.Fatalf("got %d vectors of %s, %v", len(vectors), r.Model(), err)
	}
	for i, v := range vectors {
		if int(v[0]/v[1]+0.5) != i {
			t.Errorf("vector %d is %v", i, v)
		}
	}
}

func TestRemoteBacksOff(t *testing.T) {
	inAMinute := time.Now().Add(time.Minute).UTC().Format(http.TimeFormat)
	r, timer := serve(t, reply(429, "", "40"), hangUp, reply(503, "", inAMinute), reply(502, "", ""), reply(200, oneVector, ""))
	vectors, err := r.Embed(t.Context(), []string{"text"})
	if err != nil || !slices.Equal(vectors[0], []float32{0.6, 0.8}) {
		t.Fatalf("got %v, %v", vectors, err)
	}
	if p := timer.pauses; len(p) != 4 || p[0] != 40*time.Second || p[1] >= p[3] || p[2] < 30*time.Second {
		t.Errorf("paused for %v", p)
	}
}

func TestRemoteFailures(t *testing.T) {
	ok := func(body string) http.HandlerFunc { return reply(200, body, "") }
	for _, test := range []struct {
		handler        http.HandlerFunc
		texts, retries int
		want           string
	}{
		{reply(500, "out of\nmemory", ""), 1, httpclient.MaxRetries, `HTTP 500 "out of\nmemory"; try again later`},
		{hangUp, 1, httpclient.MaxRetries, "check the server"},
		{reply(429, "", "86400"), 1, 0, "HTTP 429; try again later"},
		{reply(401, "wrong key sk-secret-***", ""), 1, 0, "HTTP 401; check the API key"},
		{reply(400, strings.Repeat("x", 190)+testKey, ""), 1, 0, "x[key]"},
		{reply(404, `{"error":{"message":"no such model"}}`, ""), 1, 0, `HTTP 404 "no such model"; check the model's name`},
		{ok("<html>"), 1, 0, "not a JSON list"},
		{ok(`{"data":[]}`), 2, 0, "0 vectors for 2 texts"},
		{ok(`{"data":[{"index":1,"embedding":[1]}]}`), 1, 0, "index 1 is repeated or out of range"},
		{ok(`{"data":[{"embedding":[1]},{"embedding":[1]}]}`), 2, 0, "index 0 is repeated"},
		{ok(`{"data":[{"embedding":[1]},{"index":1,"embedding":[1,2]}]}`), 2, 0, "vectors of 1 and 2 values"},
		{ok(`{"data":[{"embedding":[0,0]}]}`), 1, 0, "zero or not finite"},
		{ok(`{"data":[{"embedding":[1e99]}]}`), 1, 0, "not a JSON list"},
		{ok(strings.Repeat(" ", maxReplyBytes) + oneVector), 1, 0, "over 32 MiB"},
	} {
		t.Run(test.want, func(t *testing.T) {
			r, timer := serve(t, test.handler)
			wantFailure(t, r, test.texts, test.want)
			if len(timer.pauses) != test.retries {
				t.Errorf("%d retries, want %d", len(timer.pauses), test.retries)
			}
		})
	}
}

func TestWrongAddressIsNotRetried(t *testing.T) {
	plain := httptest.NewServer(nil)
	untrusted := httptest.NewTLSServer(nil)
	stopped := httptest.NewServer(nil)
	defer plain.Close()
	defer untrusted.Close()
	stopped.Close()
	for url, want := range map[string]string{
		"http://ada:secret@" + stopped.Listener.Addr().String(): "start the server or correct the URL",
		"https://" + plain.Listener.Addr().String():             "HTTP response to HTTPS client",
		untrusted.URL: "certificate",
	} {
		r, timer := connect(t, url)
		wantFailure(t, r, 1, want)
		if len(timer.pauses) > 0 {
			t.Errorf("%s was retried", url)
		}
	}
}

func TestRemoteStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	r, _ := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		cancel()
		w.WriteHeader(http.StatusServiceUnavailable)
	})
	if _, err := r.Embed(ctx, []string{"text"}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestOpenRefusesBadServerOptions(t *testing.T) {
	for _, opts := range []Options{
		{URL: "localhost:11434"},
		{URL: "http://ada:secret@"},
		{URL: "http://example.com", APIKey: "secret\nmore"},
	} {
		if _, err := Open(t.Context(), opts); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%+v: got %v", opts, err)
		}
	}
}

func TestAServerGetsThePrefixesThatAreSet(t *testing.T) {
	inputs := make(chan string, 2)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct{ Input []string }
		if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
			t.Error(err)
		}
		inputs <- strings.Join(request.Input, "|")
		fmt.Fprint(w, oneVector)
	}))
	defer server.Close()
	open := func(question, passage string) embedder.Embedder {
		e, err := Open(t.Context(), Options{URL: server.URL, Model: "nomic", QuestionPrefix: question, PassagePrefix: passage})
		if err != nil {
			t.Fatal(err)
		}
		return e
	}
	e := open("search_query: ", "search_document: ")
	if _, err := e.Embed(t.Context(), []string{"rent"}); err != nil {
		t.Fatal(err)
	}
	if _, err := e.EmbedQuestion(t.Context(), "rent?"); err != nil {
		t.Fatal(err)
	}
	if got := <-inputs + ", " + <-inputs; got != "search_document: rent, search_query: rent?" {
		t.Errorf("the server got %q", got)
	}
	if open("query: ", "").Model() != "nomic" || e.Model() == "nomic" || e.Model() == open("", "passage: ").Model() {
		t.Errorf("the model's identity, %s, must change with the passages' prefix alone", e.Model())
	}
}
