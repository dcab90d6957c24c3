// Package usererr is the one error type for a mistake that the caller can correct.
//
// The text of such an error names the cause and the fix, and is safe to show: it never
// depends on data outside the caller's scope. Any other error is Skein's own failure.
package usererr

import (
	"errors"
	"fmt"
)

// A Kind says what the caller should do. HTTP turns it into a status, and the command line into an exit code.
type Kind int

// The kinds of mistake.
const (
	// Invalid means that the request is malformed or makes no sense.
	Invalid Kind = iota
	// Unauthorized means that the caller has no valid key.
	Unauthorized
	// Forbidden means that the caller's key does not allow the request.
	Forbidden
	// NotFound means that something is absent, or outside the caller's scope.
	NotFound
	// Conflict means that the request is well formed, but does not fit what is stored now.
	Conflict
	// TooFast means that the caller has passed a rate limit.
	TooFast
	// TooSlow means that the work does not fit in the time allowed for a request.
	TooSlow
)

// An Error is a mistake that the caller can correct.
type Error struct {
	Kind    Kind
	Message string
}

func (e *Error) Error() string { return e.Message }

// New returns an [Error].
func New(kind Kind, message string) error {
	return &Error{Kind: kind, Message: message}
}

// Errorf returns an [Error] with a formatted message.
func Errorf(kind Kind, format string, args ...any) error {
	return New(kind, fmt.Sprintf(format, args...))
}

// Is reports whether err is, or wraps, an [Error] of the given kind.
func Is(err error, kind Kind) bool {
	mistake, ok := errors.AsType[*Error](err)
	return ok && mistake.Kind == kind
}
