package httpclient

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"time"

	"github.com/cenkalti/backoff/v4"
)

const (
	// MaxRetries is how often [Client.Retry] tries again. The pauses add up to about a
	// minute, which is the window of most rate limits.
	MaxRetries    = 6
	maxRetryAfter = 2 * time.Minute
	maxRetryTime  = 5 * time.Minute
)

// Retry calls attempt again while its error [IsTransient], and returns the last error.
// It pauses at least as long as the server asks, and gives up if that is over two minutes.
//
// Connectors do not use it: they return the error, and Skein schedules the next sync.
func (c *Client) Retry(ctx context.Context, attempt func() error) error {
	pauses := &politeBackOff{BackOff: backoff.NewExponentialBackOff(
		backoff.WithInitialInterval(time.Second),
		backoff.WithMultiplier(2),
		backoff.WithMaxElapsedTime(maxRetryTime),
	)}
	try := func() error {
		pauses.lastErr = attempt()
		return pauses.lastErr
	}
	return backoff.RetryNotifyWithTimer(try, backoff.WithContext(backoff.WithMaxRetries(pauses, MaxRetries), ctx), nil, c.Timer)
}

// politeBackOff fits each pause to the error before it.
type politeBackOff struct {
	backoff.BackOff
	lastErr error
}

func (b *politeBackOff) NextBackOff() time.Duration {
	var asked time.Duration
	if status, ok := errors.AsType[*StatusError](b.lastErr); ok {
		asked = status.RetryAfter
	}
	next := b.BackOff.NextBackOff()
	if next == backoff.Stop || asked > maxRetryAfter || !IsTransient(b.lastErr) {
		return backoff.Stop
	}
	return max(next, asked)
}

// IsTransient reports whether the same request may soon succeed: the server was busy
// or failed, or the connection broke. A wrong address or certificate is not transient.
func IsTransient(err error) bool {
	if _, ok := errors.AsType[*NetworkError](err); ok {
		return !IsUnreachable(err) && !IsTLSFailure(err)
	}
	code := Status(err)
	return code == http.StatusRequestTimeout || code == http.StatusTooManyRequests || code >= http.StatusInternalServerError
}

// IsUnreachable reports whether no connection could be made.
func IsUnreachable(err error) bool {
	op, ok := errors.AsType[*net.OpError](err)
	return ok && op.Op == "dial"
}

// IsTLSFailure reports whether the server's certificate was refused, or it speaks no TLS.
func IsTLSFailure(err error) bool {
	_, refused := errors.AsType[*tls.CertificateVerificationError](err)
	return refused || errors.Is(err, http.ErrSchemeMismatch)
}
