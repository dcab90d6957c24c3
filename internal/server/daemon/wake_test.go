package daemon

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/connectors/sourcetype"
	"github.com/skein/skein/internal/sources"
	"github.com/skein/skein/internal/sources/journal"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/testkit/graphtest"
)

// A mailHost is a source whose events work as Microsoft Graph's do: a handshake in the query,
// a secret in the body, and no content. It is its own config, connector and receiver.
type mailHost struct {
	mu     sync.Mutex
	mail   map[string][]connectors.Message
	synced []string
}

type notification struct{ ClientState, Folder string }

func (h *mailHost) Check(sourcetype.Table) error { return nil }

func (h *mailHost) Open(sourcetype.Env) (sourcetype.Source, error) {
	newVerifier := func(secrets []string) (connectors.Verifier, error) { return clientState(secrets[0]), nil }
	webhook := &sourcetype.Webhook{Receiver: h, Secret: sourcetype.Secret{Variable: "CLIENT_STATE"}, NewVerifier: newVerifier}
	return sourcetype.Source{Connector: h, Webhook: webhook}, nil
}

func (h *mailHost) Sync(ctx context.Context, cursor connectors.CursorFunc, emit connectors.EmitFunc) error {
	return connectors.SyncParts(ctx, h, cursor, emit)
}

func (h *mailHost) Parts(context.Context, connectors.CursorFunc, connectors.EmitFunc) ([]connectors.Stream, error) {
	return []connectors.Stream{{Name: "inbox"}, {Name: "sent"}}, nil
}

func (h *mailHost) SyncPart(ctx context.Context, part connectors.Stream, _ connectors.CursorFunc, emit connectors.EmitFunc) (connectors.Turn, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.synced = append(h.synced, part.Name)
	return connectors.Turn{}, emit(ctx, connectors.Batch{Stream: part, Messages: h.mail[part.Name]})
}

func (h *mailHost) Receive(_ string, body []byte) (connectors.Event, error) {
	var n notification
	err := json.Unmarshal(body, &n)
	return connectors.Event{Sync: []string{n.Folder}}, err
}

// add puts a mail in the inbox, and forgets which folders were synced.
func (h *mailHost) add(id string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.mail["inbox"] = append(h.mail["inbox"], graphtest.Mail(id, "Mail "+id))
	h.synced = nil
}

func (h *mailHost) syncedFolders() []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.synced)
}

type clientState string

func (secret clientState) Verify(_ context.Context, r connectors.Request) (connectors.Verification, error) {
	if token := r.Query.Get("validationToken"); token != "" {
		return connectors.Verification{Answer: token}, nil
	}
	if r.Header.Get("Content-Type") != "application/json" {
		return connectors.Verification{}, errors.New("not a notification")
	}
	checkBody := func(body []byte) error {
		var n notification
		if json.Unmarshal(body, &n) != nil || subtle.ConstantTimeCompare([]byte(n.ClientState), []byte(secret)) != 1 {
			return errors.New("wrong client state")
		}
		return nil
	}
	return connectors.Verification{CheckBody: checkBody}, nil
}

// serveSources runs a daemon until the test ends, and returns its URL.
func serveSources(t *testing.T, c graphtest.Collection, set sources.Set) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	d := &Daemon{Store: c.Store, Sources: set, NoEmbed: true, Log: quiet}
	ended := make(chan error, 1)
	go func() { ended <- d.Serve(t.Context(), listener) }()
	t.Cleanup(func() {
		if err := <-ended; err != nil {
			t.Error(err)
		}
	})
	return "http://" + listener.Addr().String()
}

func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	deadline := time.After(time.Minute)
	for ticks := time.Tick(10 * time.Millisecond); !done(); {
		select {
		case <-ticks:
		case <-deadline:
			t.Fatalf("still waiting for %s", what)
		}
	}
}

func TestAVerifiedEventSyncsItsPartInWhicheverDaemonRunsIt(t *testing.T) {
	t.Setenv("CLIENT_STATE", "right")
	graphtest.EachStore(t, func(t *testing.T, s graphtest.Store) {
		c := s.NewCollection(t)
		host := &mailHost{mail: map[string][]connectors.Message{}}
		settings := []*sources.Settings{{Name: rand.Text(), Schedule: cron.Every(24 * time.Hour), Config: host}}
		options := sources.Options{Collection: c.Name(), Log: quiet}
		running := sources.Open(settings, options)
		// The second daemon cannot sync, so what it is told must reach the first.
		relaying := sources.Open(settings, options)
		relaying[0].Connector = nil
		route := running[0].WebhookRoute()
		daemons := []string{serveSources(t, c, running) + route, serveSources(t, c, relaying) + route}

		await(t, "the first run", func() bool {
			runs, err := journal.Runs(t.Context(), (*store.Handle)(c.Store).System(), settings[0].Name)
			return err == nil && len(runs) > 0 && !runs[0].Finished.IsZero()
		})
		post := func(url, contentType, body string, wantStatus int, wantAnswer string) {
			t.Helper()
			response, err := http.Post(url, contentType, strings.NewReader(body))
			if err != nil {
				t.Fatal(err)
			}
			defer response.Body.Close()
			answer, err := io.ReadAll(response.Body)
			if err != nil || response.StatusCode != wantStatus || string(answer) != wantAnswer {
				t.Fatalf("%s: got %d %q, %v; want %d %q", body, response.StatusCode, answer, err, wantStatus, wantAnswer)
			}
		}
		for i, url := range daemons {
			host.add(strconv.Itoa(i))
			post(url+"?validationToken=a+b%3Ac", "text/plain", "", http.StatusOK, "a b:c")
			post(url, "text/plain", `{"clientState":"right","folder":"sent"}`, http.StatusUnauthorized, "not a notification\n")
			post(url, "application/json", `{"clientState":"wrong","folder":"sent"}`, http.StatusUnauthorized, "wrong client state\n")
			post(url, "application/json", `{"clientState":"right","folder":"inbox"}`, http.StatusNoContent, "")

			await(t, "the new mail", func() bool { return c.Now().Messages == i+1 })
			if got := host.syncedFolders(); !slices.Equal(got, []string{"inbox"}) {
				t.Errorf("daemon %d: synced %q, want only the inbox", i, got)
			}
		}

		host.add("last")
		post(daemons[1], "application/json", `{"clientState":"right","folder":"new"}`, http.StatusNoContent, "")
		await(t, "a sync of the whole source", func() bool { return len(host.syncedFolders()) == 2 })
	})
}
