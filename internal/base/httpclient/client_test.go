package httpclient

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func serve(t *testing.T, handler http.HandlerFunc) string {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func TestReadSendsTokenAndJSON(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintf(w, "%s|%s|%s|%s", r.Method, r.Header.Get("Authorization"), r.Header.Get("Content-Type"), body)
	})
	for want, request := range map[string]Request{
		"GET|||":                               {URL: url},
		"POST|Bearer k|application/json|[1]\n": {URL: url, Token: "k", JSON: []int{1}},
	} {
		got, _, err := New(0).Read(t.Context(), request, int64(len(want)))
		if err != nil || string(got) != want {
			t.Errorf("got %q, %v, want %q", got, err, want)
		}
		if _, _, err := New(0).Read(t.Context(), request, int64(len(want)-1)); !errors.Is(err, ErrTooLarge) {
			t.Errorf("one byte over the limit: got %v", err)
		}
	}
}

func TestErrorsHoldNoSecret(t *testing.T) {
	stopped := httptest.NewServer(nil)
	stopped.Close()
	for name, url := range map[string]string{
		"malformed":   "http://ada:SECRET@%zz",
		"unreachable": stopped.URL,
		"status":      serve(t, func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "SECRET", http.StatusForbidden) }),
		"hang-up":     serve(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }),
		"bad redirect": serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", "/%zz?signature=SECRET")
			w.WriteHeader(http.StatusFound)
		}),
	} {
		_, _, err := New(0).Read(t.Context(), Request{URL: url + "/SECRET?token=SECRET", Token: "SECRET"}, 100)
		if err == nil || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestRedirectsStayEncrypted(t *testing.T) {
	plain := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the redirect to HTTP was followed") })
	encrypted := httptest.NewTLSServer(http.RedirectHandler(plain, http.StatusFound))
	defer encrypted.Close()
	c := New(0)
	c.HTTP.Transport = encrypted.Client().Transport
	if _, _, err := c.Read(t.Context(), Request{URL: encrypted.URL}, 100); Status(err) != http.StatusFound {
		t.Errorf("got %v", err)
	}
}

func TestRetryAfter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		in := func(d time.Duration) string { return time.Now().Add(d).UTC().Format(http.TimeFormat) }
		for value, want := range map[string]time.Duration{
			"7": 7 * time.Second, in(time.Hour): time.Hour, in(-time.Hour): 0, "": 0, "-3": 0, "soon": 0,
		} {
			if got := RetryAfter(http.Header{"Retry-After": {value}}); got != want {
				t.Errorf("%q: got %v, want %v", value, got, want)
			}
		}
		if got := RetryAfter(http.Header{"Retry-After": {"1"}, "Retry-After-Ms": {"250"}}); got != 250*time.Millisecond {
			t.Errorf("with milliseconds: got %v", got)
		}
	})
}

func TestRetry(t *testing.T) {
	for _, test := range []struct {
		err      error
		attempts int
		minWait  time.Duration
	}{
		{nil, 1, 0},
		{ErrTooLarge, 1, 0},
		{&StatusError{Code: 404}, 1, 0},
		{&StatusError{Code: 429, RetryAfter: time.Hour}, 1, 0},
		{&StatusError{Code: 429, RetryAfter: 40 * time.Second}, 1 + MaxRetries, MaxRetries * 40 * time.Second},
		{fmt.Errorf("wrapped: %w", &StatusError{Code: 503}), 1 + MaxRetries, 30 * time.Second},
		{NewNetworkError(io.ErrUnexpectedEOF), 1 + MaxRetries, 30 * time.Second},
	} {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			attempts := 0
			err := New(0).Retry(t.Context(), func() error {
				attempts++
				return test.err
			})
			if !errors.Is(err, test.err) || attempts != test.attempts || time.Since(began) < test.minWait {
				t.Errorf("%v: got %v after %d attempts and %v", test.err, err, attempts, time.Since(began))
			}
		})
	}
}
