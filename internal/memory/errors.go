package memory

import (
	"fmt"
	"strings"
)

// An Error is the caller's to mend.
type Error struct {
	Kind    ErrorKind
	Message string
}

func (e *Error) Error() string { return e.Message }

// An ErrorKind classes an [Error].
type ErrorKind int

// The kinds of error.
const (
	Invalid ErrorKind = iota
	Forbidden
	NotFound
)

func errorf(kind ErrorKind, format string, args ...any) error {
	return &Error{kind, fmt.Sprintf(format, args...)}
}

// The same answer serves what is absent and what is hidden.
var errNoSuchMemory = &Error{NotFound, "no such memory; use an id from a recall"}

func errUnknownType(name string) error {
	return errorf(Invalid, "unknown type %q; use one of %s", name, strings.Join(Types, ", "))
}
