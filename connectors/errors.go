package connectors

import (
	"errors"
	"time"
)

// Permanent marks err as one that no retry will fix, such as a missing path or
// a wrong password. An error without the mark is taken to be temporary.
func Permanent(err error) error {
	if err == nil {
		return nil
	}
	return permanentError{err}
}

// IsPermanent reports whether err, or an error that it wraps, was marked by
// [Permanent].
func IsPermanent(err error) bool {
	_, ok := errors.AsType[permanentError](err)
	return ok
}

type permanentError struct{ error }

func (e permanentError) Unwrap() error { return e.error }

// RetryAfter marks err as one that the upstream has asked to wait out, as with a
// Retry-After header.
func RetryAfter(err error, delay time.Duration) error {
	if err == nil {
		return nil
	}
	return delayedError{err, delay}
}

// RetryDelay returns the delay that [RetryAfter] put on err, or 0.
func RetryDelay(err error) time.Duration {
	delayed, _ := errors.AsType[delayedError](err)
	return delayed.delay
}

type delayedError struct {
	error
	delay time.Duration
}

func (e delayedError) Unwrap() error { return e.error }
