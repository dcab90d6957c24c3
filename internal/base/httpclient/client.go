// Package httpclient makes Skein's requests to other services. It limits the size of an
// answer, reads Retry-After, retries on request, and keeps URLs and bodies out of
// errors, because either may hold a secret.
package httpclient

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v4"
)

const maxRedirects = 10

// A Client is safe for concurrent use.
type Client struct {
	// HTTP sends the requests. Give it to a library that makes its own.
	HTTP *http.Client
	// Timer times the pauses of [Client.Retry]. It is nil except in tests.
	Timer backoff.Timer
}

// New returns a client that gives up on a request after timeout, or never if that is
// zero. It follows no redirect from HTTPS to HTTP.
func New(timeout time.Duration) *Client {
	transport := &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: 30 * time.Second}).DialContext,
		TLSHandshakeTimeout: 10 * time.Second,
		ForceAttemptHTTP2:   true,
		MaxIdleConnsPerHost: 16,
		IdleConnTimeout:     time.Minute,
	}
	return &Client{HTTP: &http.Client{Transport: transport, Timeout: timeout, CheckRedirect: stayEncrypted}}
}

func stayEncrypted(next *http.Request, via []*http.Request) error {
	if len(via) > maxRedirects || via[0].URL.Scheme == "https" && next.URL.Scheme != "https" {
		return http.ErrUseLastResponse
	}
	return nil
}

// A Request is a GET, or a POST if it has JSON.
type Request struct {
	URL string
	// Token, if set, is sent as a bearer token.
	Token string
	// JSON, if set, is encoded as the body.
	JSON any
}

// Read makes one attempt and returns the answer. It fails as [Client.Open] does, or with
// [ErrTooLarge] if the body is longer than maxBytes.
func (c *Client) Read(ctx context.Context, r Request, maxBytes int64) ([]byte, http.Header, error) {
	response, err := c.Open(ctx, r)
	if err != nil {
		return nil, nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxBytes+1))
	if err != nil {
		return nil, nil, NewNetworkError(err)
	}
	if int64(len(body)) > maxBytes {
		return nil, nil, fmt.Errorf("%w: over %d MiB", ErrTooLarge, maxBytes>>20)
	}
	return body, response.Header, nil
}

// Open makes one attempt and returns an answer whose body the caller reads and closes.
// A status other than 2xx is a [*StatusError], and no answer at all is a [*NetworkError].
func (c *Client) Open(ctx context.Context, r Request) (*http.Response, error) {
	request, err := r.build(ctx)
	if err != nil {
		return nil, err
	}
	response, err := c.HTTP.Do(request)
	if err != nil {
		return nil, NewNetworkError(err)
	}
	if response.StatusCode/100 != 2 {
		defer response.Body.Close()
		return nil, NewStatusError(response)
	}
	return response, nil
}

func (r Request) build(ctx context.Context) (*http.Request, error) {
	method := http.MethodGet
	header := http.Header{}
	var body bytes.Buffer
	if r.JSON != nil {
		method = http.MethodPost
		header.Set("Content-Type", "application/json")
		if err := json.NewEncoder(&body).Encode(r.JSON); err != nil {
			return nil, err
		}
	}
	if r.Token != "" {
		header.Set("Authorization", "Bearer "+r.Token)
	}
	request, err := http.NewRequestWithContext(ctx, method, r.URL, &body)
	if err != nil {
		return nil, errBadURL
	}
	request.Header = header
	return request, nil
}

// ParseBaseURL accepts an HTTP or HTTPS address without credentials, query or fragment.
func ParseBaseURL(s string) (_ *url.URL, ok bool) {
	u, err := url.Parse(s)
	if err != nil || u.Host == "" || u.User != nil || strings.ContainsAny(s, "?#") {
		return nil, false
	}
	return u, u.Scheme == "https" || u.Scheme == "http"
}

// IsToken reports whether s has only characters that a bearer token can have.
func IsToken(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r <= ' ' || r > '~' })
}
