package webhook

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/testkit/agentmailtest"
)

const (
	secret      = agentmailtest.Secret
	otherSecret = "whsec_YW5vdGhlci1leGFtcGxlLXNpZ25pbmcta2V5IQ=="
	news        = `{"id":"m1"}`
)

// byID takes JSON with an id for an event, and other JSON for none.
type byID struct{}

func (byID) Receive(_ string, body []byte) (connectors.Event, error) {
	var v struct{ ID string }
	if err := json.Unmarshal(body, &v); err != nil || v.ID == "" {
		return connectors.Event{}, err
	}
	return connectors.Event{Fetch: []connectors.Item{{ProviderID: v.ID}}}, nil
}

type fixture struct {
	http.Handler
	commit  func() error
	commits int
	log     bytes.Buffer
}

func newFixture(t *testing.T, secrets ...string) *fixture {
	t.Helper()
	f := &fixture{commit: func() error { return nil }}
	commit := func(context.Context, connectors.Event) error {
		f.commits++
		return f.commit()
	}
	var err error
	f.Handler, err = NewHandler(Options{Secrets: secrets, Receiver: byID{}, Commit: commit, Log: slog.New(slog.NewTextHandler(&f.log, nil))})
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func (f *fixture) serve(r *http.Request) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	f.ServeHTTP(w, r)
	return w
}

func signed(secret, body string, age time.Duration) *http.Request {
	r := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(body))
	r.Header = agentmailtest.Sign(secret, "msg_1", time.Now().Add(-age), []byte(body))
	return r
}

func TestKnownSignature(t *testing.T) {
	keys, err := schemes[Standard].keys([]string{secret})
	if err != nil {
		t.Fatal(err)
	}
	for _, prefix := range []string{"svix-", "webhook-"} {
		h := http.Header{}
		h.Set(prefix+"id", "msg_1")
		h.Set(prefix+"timestamp", "1767225600")
		h.Set(prefix+"signature", "v1,jVfymzwzRl1TNy9U8xGJY5rQHG2uWls+awm+RTvqOEE=")
		if s, err := readStandard(h, time.Unix(1767225600, 0)); err != nil || !s.match([]byte(`{"a":1}`), keys) {
			t.Errorf("%s: the signature does not fit (error %v)", prefix, err)
		}
	}
}

func TestKnownSlackSignature(t *testing.T) {
	h := http.Header{}
	h.Set("X-Slack-Request-Timestamp", "1767225600")
	h.Set("X-Slack-Signature", "v0=759fe67922b24f0fe219c8d9ca86b676cea630933a4816305ce5d0102d0f7ee1")
	keys, _ := schemes[Slack].keys([]string{"example-secret"})
	if s, err := readSlack(h, time.Unix(1767225600, 0)); err != nil || !s.match([]byte(`{"a":1}`), keys) {
		t.Errorf("the signature does not fit (error %v)", err)
	}
}

func TestAnswers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // The clock stands still.
		with := func(edit func(*http.Request)) *http.Request {
			r := signed(secret, news, 0)
			edit(r)
			return r
		}
		header := func(name, value string) *http.Request {
			return with(func(r *http.Request) { r.Header.Set(name, value) })
		}
		good := signed(secret, news, 0).Header.Get("Svix-Signature")
		unread := io.NopCloser(iotest.ErrReader(errors.New("cut off")))
		tests := []struct {
			name            string
			request         *http.Request
			status, commits int
		}{
			{"signed", signed(secret, news, 0), 204, 1},
			{"by the second secret", signed(otherSecret, news, 0), 204, 1},
			{"among other signatures", header("Svix-Signature", "v1,AAAA v1a,AAAA junk "+good), 204, 1},
			{"five minutes old", signed(secret, news, tolerance), 204, 1},
			{"five minutes ahead", signed(secret, news, -tolerance), 204, 1},
			{"of no interest", signed(secret, `{}`, 0), 204, 0},
			{"too old", signed(secret, news, tolerance+time.Second), 401, 0},
			{"too far ahead", signed(secret, news, -tolerance-time.Second), 401, 0},
			{"at the end of time", header("Svix-Timestamp", "9223372036854775807"), 401, 0},
			{"no timestamp", header("Svix-Timestamp", ""), 401, 0},
			{"wrong secret", signed("whsec_c29tZS10aGlyZC1zaWduaW5nLWtleQ==", news, 0), 401, 0},
			{"other version", header("Svix-Signature", "v2"+good[2:]), 401, 0},
			{"other id", header("Svix-Id", "msg_2"), 401, 0},
			{"other body", with(func(r *http.Request) { r.Body = io.NopCloser(strings.NewReader(`{"id":"m2"}`)) }), 401, 0},
			{"unsigned, so unread", with(func(r *http.Request) {
				r.Header = nil
				r.Body = unread
			}), 401, 0},
			{"announced too large, so unread", with(func(r *http.Request) {
				r.ContentLength = maxBody + 1
				r.Body = unread
			}), 413, 0},
			{"endless", with(func(r *http.Request) {
				r.ContentLength = -1
				r.Body = io.NopCloser(zeros{})
			}), 413, 0},
			{"cut off", with(func(r *http.Request) { r.Body = unread }), 400, 0},
			{"malformed", signed(secret, `{"id":`, 0), 400, 0},
			{"GET", with(func(r *http.Request) { r.Method = http.MethodGet }), 405, 0},
		}
		for _, tt := range tests {
			f := newFixture(t, secret, otherSecret)
			if w := f.serve(tt.request); w.Code != tt.status || f.commits != tt.commits {
				t.Errorf("%s: status %d after %d commits, want %d after %d: %s", tt.name, w.Code, f.commits, tt.status, tt.commits, w.Body)
			}
			if held := f.Handler.(*handler).budget.held; held != 0 {
				t.Errorf("%s: %d bytes are still held", tt.name, held)
			}
		}
	})
}

func TestFailedCommit(t *testing.T) {
	f := newFixture(t, secret)
	f.commit = func() error { return errors.New("disk full") }
	w := f.serve(signed(secret, news, 0))
	if w.Code != http.StatusServiceUnavailable || w.Header().Get("Retry-After") == "" {
		t.Errorf("status %d with %v, want 503 with Retry-After", w.Code, w.Header())
	}
	if strings.Contains(w.Body.String(), "disk") || !strings.Contains(f.log.String(), "disk full") {
		t.Errorf("the cause belongs in the log alone; answered %q and logged %q", w.Body, &f.log)
	}

	f.commit = func() error { return connectors.Permanent(errors.New("bad collection")) }
	if w := f.serve(signed(secret, news, 0)); w.Code != http.StatusBadRequest {
		t.Errorf("status %d after a permanent error, want 400", w.Code)
	}
}

type zeros struct{}

func (zeros) Read(p []byte) (int, error) { return len(p), nil }

func TestLargestBodyIsRead(t *testing.T) {
	if body, err := new(budget).read(io.LimitReader(zeros{}, maxBody)); err != nil || len(body) != maxBody {
		t.Errorf("read %d bytes, error %v", len(body), err)
	}
}

func TestStalledUploadsLeaveRoomForEvents(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, secret)
		large := news + strings.Repeat(" ", 2*smallBody)
		stall, hangUp := io.Pipe()
		for range maxHeld / (8 << 20) {
			r := signed(secret, "", 0)
			r.Body = io.NopCloser(io.MultiReader(io.LimitReader(zeros{}, 7<<20), stall))
			go f.serve(r)
			synctest.Wait()
		}
		if w := f.serve(signed(secret, large, 0)); w.Code != http.StatusServiceUnavailable {
			t.Errorf("a large body got %d, want 503", w.Code)
		}
		if w := f.serve(signed(secret, news, 0)); w.Code != http.StatusNoContent {
			t.Errorf("a small body got %d, want 204", w.Code)
		}
		hangUp.Close()
		synctest.Wait()
		if w := f.serve(signed(secret, large, 0)); w.Code != http.StatusNoContent {
			t.Errorf("afterwards a large body got %d, want 204", w.Code)
		}
	})
}

func TestBadSecretsAreRefusedUnseen(t *testing.T) {
	commit := func(context.Context, connectors.Event) error { return nil }
	for _, secrets := range [][]string{nil, {""}, {"whsec_"}, {"whsec_SECRET"}, {secret, "whsec_SECRET-not-base64-at-all!!"}, {"SECRETSECRETSECRETSECRET"}} {
		_, err := NewHandler(Options{Secrets: secrets, Receiver: byID{}, Commit: commit})
		if err == nil || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%q: got error %v", secrets, err)
		}
	}
}

// byToken takes the header Token for proof, and answers the handshake ?echo=TEXT.
type byToken struct{}

func (byToken) Verify(_ context.Context, r connectors.Request) (connectors.Verification, error) {
	if r.Query.Has("echo") {
		return connectors.Verification{Answer: r.Query.Get("echo")}, nil
	}
	switch r.Header.Get("Token") {
	case "good":
		return connectors.Verification{}, nil
	case "of an unknown key":
		return connectors.Verification{}, connectors.RetryAfter(errors.New("the key server is down"), time.Second)
	}
	return connectors.Verification{}, errors.New("wrong token")
}

func TestAConnectorsOwnVerifier(t *testing.T) {
	for _, tt := range []struct {
		target, token   string
		status, commits int
		answer          string
	}{
		{"/", "good", 204, 1, ""},
		{"/", "bad", 401, 0, "wrong token\n"},
		{"/", "of an unknown key", 503, 0, "not stored; send it again\n"},
		{"/?echo=%3Cb%3Ea+b", "", 200, 0, "<b>a b"},
	} {
		commits := 0
		commit := func(context.Context, connectors.Event) error { commits++; return nil }
		handler, err := NewHandler(Options{Verifier: byToken{}, Receiver: byID{}, Commit: commit})
		if err != nil {
			t.Fatal(err)
		}
		r := httptest.NewRequest(http.MethodPost, tt.target, strings.NewReader(news))
		r.Header.Set("Token", tt.token)
		w := httptest.NewRecorder()
		handler.ServeHTTP(w, r)
		if w.Code != tt.status || commits != tt.commits || w.Body.String() != tt.answer {
			t.Errorf("%+v: status %d, %d commits, answer %q", tt, w.Code, commits, w.Body)
		}
		if tt.answer != "" && (!strings.HasPrefix(w.Header().Get("Content-Type"), "text/plain") || w.Header().Get("X-Content-Type-Options") != "nosniff") {
			t.Errorf("%+v: the answer is not plain text: %v", tt, w.Header())
		}
	}
}
