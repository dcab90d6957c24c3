package access

import (
	"errors"
	"fmt"

	"github.com/skein/skein/internal/forget"
	"github.com/skein/skein/internal/memory"
	"github.com/skein/skein/internal/people"
	"github.com/skein/skein/internal/recall"
	"github.com/skein/skein/internal/review"
	"github.com/skein/skein/internal/store"
)

// An Error is the caller's to mend. Its text never depends on what is out of the
// key's scope. Any other error is Skein's own, and is not for the caller to see.
type Error struct {
	Kind    Kind
	Message string
}

func (e *Error) Error() string { return e.Message }

func errorf(kind Kind, format string, args ...any) error {
	return &Error{kind, fmt.Sprintf(format, args...)}
}

// forCaller turns the errors of the packages below, where they are the caller's, into an [Error].
func forCaller(err error) error {
	if own, ok := errors.AsType[*memory.Error](err); ok {
		return &Error{map[memory.ErrorKind]Kind{memory.Invalid: Invalid, memory.Forbidden: Forbidden, memory.NotFound: NotFound}[own.Kind], own.Message}
	}
	_, misused := errors.AsType[forget.UsageError](err)
	_, misnamed := errors.AsType[people.NameError](err)
	_, badQuery := errors.AsType[recall.QueryError](err)
	switch {
	case misused, badQuery:
		return &Error{Invalid, err.Error()}
	case misnamed, errors.Is(err, forget.ErrGrown), errors.Is(err, store.ErrNoRoom):
		return &Error{Conflict, err.Error()}
	case errors.Is(err, people.ErrNotFound), errors.Is(err, review.ErrNotFound), errors.Is(err, forget.ErrNothing):
		return &Error{NotFound, err.Error()}
	}
	return err
}

// Unavailable is what the caller is told of Skein's own errors.
const Unavailable = "the store or the model is not available; try again, and see the server's log"

// A Kind classes an [Error].
type Kind int

// The kinds of error.
const (
	Invalid Kind = iota
	Unauthorized
	Forbidden
	NotFound
	Conflict
	TooFast
	TooSlow
)
