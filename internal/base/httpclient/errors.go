package httpclient

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"time"
)

const maxErrorBody = 64 << 10

// ErrTooLarge means that an answer is longer than the caller allows.
var ErrTooLarge = errors.New("the answer is too large")

var errBadURL = errors.New("the URL is malformed")

// A StatusError is an answer whose status is not 2xx.
type StatusError struct {
	Code int
	// RetryAfter is how long the server asks the client to wait, or 0.
	RetryAfter time.Duration
	// Body is the start of the answer. Error leaves it out, since a server may repeat the token.
	Body []byte
}

// NewStatusError describes a failed response. It does not close the body.
func NewStatusError(response *http.Response) *StatusError {
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBody)) // The status alone is enough.
	return &StatusError{Code: response.StatusCode, RetryAfter: RetryAfter(response.Header), Body: body}
}

func (e *StatusError) Error() string { return fmt.Sprintf("HTTP %d", e.Code) }

// Status returns the code of the [*StatusError] in err, or 0 if there is none.
func Status(err error) int {
	if status, ok := errors.AsType[*StatusError](err); ok {
		return status.Code
	}
	return 0
}

// RetryAfter returns the wait that a header asks for, or 0. It reads Retry-After as seconds
// or as a date (RFC 9110, section 10.2.3), and prefers the more exact Retry-After-Ms.
func RetryAfter(header http.Header) time.Duration {
	if wait, err := time.ParseDuration(header.Get("Retry-After-Ms") + "ms"); err == nil {
		return max(wait, 0)
	}
	value := header.Get("Retry-After")
	if date, err := http.ParseTime(value); err == nil {
		return max(time.Until(date), 0)
	}
	wait, _ := time.ParseDuration(value + "s") // 0 if it is absent or malformed
	return max(wait, 0)
}

// A NetworkError is a request that got no answer, or only part of one.
type NetworkError struct{ cause error }

// NewNetworkError takes the URL out of an error from net/http.
func NewNetworkError(err error) *NetworkError {
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	return &NetworkError{err}
}

// urlQuery finds the query of a URL that the cause quotes, as it does for a malformed redirect.
var urlQuery = regexp.MustCompile(`\?[^\s"]+`)

func (e *NetworkError) Error() string { return urlQuery.ReplaceAllString(e.cause.Error(), "?…") }

func (e *NetworkError) Unwrap() error { return e.cause }
