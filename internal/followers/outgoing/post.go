package outgoing

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/skein/skein/internal/base/httpclient"
	"github.com/skein/skein/internal/base/version"
)

const (
	// maxRetryAfter keeps a receiver's mistake from stopping the webhook for days.
	maxRetryAfter = time.Hour
	// maxAnswerBytes is how much of an answer is read, only so that the connection can be used again.
	maxAnswerBytes = 64 << 10
)

// A failure is an attempt that did not deliver its event.
type failure struct {
	error
	// needsUser says that retrying is unlikely to help. The sender retries anyway, unless stop is set too.
	needsUser, stop bool
	// retryAfter is the least pause that the receiver has asked for.
	retryAfter time.Duration
}

// newClient returns a client that follows no redirect. One would send signed events to an address that is not in the config.
func newClient(timeout time.Duration) *http.Client {
	client := httpclient.New(timeout).HTTP
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return client
}

// post makes one attempt. Its error is a [*failure].
func (s *Sender) post(ctx context.Context, id string, e *event) error {
	request, err := s.signedRequest(ctx, id, e)
	if err != nil {
		return &failure{error: err, needsUser: true}
	}
	response, err := s.client.Do(request)
	if err != nil {
		return s.noAnswer(err)
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, maxAnswerBytes) // The status is the whole answer.
	if response.StatusCode/100 == 2 {
		return nil
	}
	return refusal(response, id)
}

// signedRequest reads the address and the secrets each time, so that a corrected file needs no restart.
func (s *Sender) signedRequest(ctx context.Context, id string, e *event) (*http.Request, error) {
	address, err := s.Address()
	if err != nil {
		return nil, err
	}
	signers, err := s.signers()
	if err != nil {
		return nil, err
	}
	body, err := json.Marshal(e)
	if err != nil {
		return nil, err
	}
	now := time.Now()
	signatures := make([]string, len(signers))
	for i, signer := range signers {
		signatures[i], err = signer.Sign(id, now, body)
		if err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address.String(), bytes.NewReader(body))
	if err != nil {
		return nil, httpclient.NewNetworkError(err)
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "skein/"+version.Current().Version)
	request.Header.Set("Webhook-Id", id)
	request.Header.Set("Webhook-Timestamp", strconv.FormatInt(now.Unix(), 10))
	request.Header.Set("Webhook-Signature", strings.Join(signatures, " "))
	return request, nil
}

func (s *Sender) noAnswer(err error) *failure {
	cause := httpclient.NewNetworkError(err) // It leaves out the URL, which may hold a token.
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return &failure{error: fmt.Errorf("no answer within %v; have the receiver answer before it does its work, or raise timeout", s.client.Timeout)}
	case httpclient.IsTLSFailure(cause):
		return &failure{error: fmt.Errorf("%w; check the url and the receiver's certificate", cause), needsUser: true}
	}
	return &failure{error: fmt.Errorf("%w; check that the receiver is running", cause)}
}

// refusal explains a status other than 2xx. It quotes nothing of the answer, which may repeat a token.
func refusal(response *http.Response, id string) *failure {
	status := response.StatusCode
	f := &failure{needsUser: true, retryAfter: min(httpclient.RetryAfter(response.Header), maxRetryAfter)}
	fix := "see the receiver's log, and have it answer 2xx to an event that it does not want"
	switch {
	case status == http.StatusGone:
		f.stop = true
		fix = "remove the webhook from the config, or restart the daemon to try again"
	case status/100 == 3:
		fix = "Skein follows no redirect, so put the final address in url"
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		fix = "check that both sides have the same secret, and their clocks"
	case status == http.StatusNotFound, status == http.StatusMethodNotAllowed:
		fix = "check the url"
	case httpclient.IsTransient(&httpclient.StatusError{Code: status}):
		f.needsUser = false
		fix = "see the receiver's log"
	}
	f.error = fmt.Errorf("the receiver answered %d to %s; %s", status, id, fix)
	return f
}
