package service

import (
	"errors"
	"time"

	"github.com/skein/skein/internal/base/usererr"
)

// Unavailable is all that a remote caller is told of Skein's own failures.
const Unavailable = "the store or the model is not available; try again, and see the server's log"

// Mistake returns what a remote caller may be told of err, or nil if err is Skein's own failure.
//
// The message keeps the words that were wrapped around the mistake, such as which item of a list
// it is about. It drops any error that was joined to the mistake, which may tell of the server.
func Mistake(err error) *usererr.Error {
	mistake, ok := errors.AsType[*usererr.Error](err)
	if !ok {
		return nil
	}
	for wrapped := err; wrapped != nil; wrapped = errors.Unwrap(wrapped) {
		if _, isJoin := wrapped.(interface{ Unwrap() []error }); isJoin {
			return mistake
		}
	}
	return &usererr.Error{Kind: mistake.Kind, Message: err.Error()}
}

// invalid turns the error of a check on the caller's input into a mistake. It keeps nil.
func invalid(err error) error {
	if err == nil {
		return nil
	}
	return usererr.New(usererr.Invalid, err.Error())
}

// A rateLimitError is a mistake of the kind [usererr.TooFast] that knows how long to wait.
type rateLimitError struct {
	perMinute int
	// requests is how many the refused call counts as.
	requests int
}

func (e *rateLimitError) Error() string { return e.Unwrap().Error() }

func (e *rateLimitError) Unwrap() error {
	if e.requests > 1 {
		return usererr.Errorf(usererr.TooFast, "the key may make %d requests a minute, and each item counts as one; slow down", e.perMinute)
	}
	return usererr.Errorf(usererr.TooFast, "the key may make %d requests a minute; slow down", e.perMinute)
}

// RetryDelay returns how long a caller who got err should wait, or 0 if err is not about the key's rate.
func RetryDelay(err error) time.Duration {
	if limited, ok := errors.AsType[*rateLimitError](err); ok {
		return time.Duration(limited.requests) * time.Minute / time.Duration(limited.perMinute)
	}
	return 0
}
