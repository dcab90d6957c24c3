package provider

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"time"

	"github.com/cenkalti/backoff/v4"
)

const (
	maxRetries    = 6 // their pauses add up to about a minute, the window of most rate limits
	maxRetryAfter = 2 * time.Minute
)

// A busyError carries the server's wish for a pause.
type busyError struct {
	error
	wait time.Duration
}

// retry calls attempt until it succeeds, fails for good or has had its tries.
func retry(ctx context.Context, timer backoff.Timer, attempt func() ([][]float32, error)) ([][]float32, error) {
	pauses := &politeBackOff{BackOff: backoff.NewExponentialBackOff(
		backoff.WithInitialInterval(time.Second),
		backoff.WithMultiplier(2),
		backoff.WithMaxElapsedTime(requestTimeout),
	)}
	return backoff.RetryNotifyWithTimerAndData(func() ([][]float32, error) {
		vectors, err := attempt()
		busy, _ := errors.AsType[busyError](err)
		pauses.asked = busy.wait
		return vectors, err
	}, backoff.WithContext(backoff.WithMaxRetries(pauses, maxRetries), ctx), nil, timer)
}

// politeBackOff pauses at least as long as the server asked, or else gives up.
type politeBackOff struct {
	backoff.BackOff
	asked time.Duration
}

func (b *politeBackOff) NextBackOff() time.Duration {
	next := b.BackOff.NextBackOff()
	if next == backoff.Stop || b.asked > maxRetryAfter {
		return backoff.Stop
	}
	return max(next, b.asked)
}

// retryAfter reads both forms of Retry-After (RFC 9110, section 10.2.3).
func retryAfter(header http.Header) time.Duration {
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if date, err := http.ParseTime(value); err == nil {
		return time.Until(date)
	}
	return 0
}
