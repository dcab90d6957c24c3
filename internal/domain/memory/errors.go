package memory

import (
	"errors"
	"fmt"
	"strings"

	"github.com/skein/skein/internal/base/usererr"
)

// The same answer serves what is absent and what is hidden.
var errNoSuchMemory = usererr.New(usererr.NotFound, "no such memory; use an id from a recall")

var (
	errExpiresBeforeStart = usererr.New(usererr.Invalid, "the memory would expire before it starts; give a later expiry")
	errShared             = usererr.New(usererr.Forbidden,
		"the memory is shared, and this key is bound to one user; write a value for that user instead")
)

func errUnknownType(name string) error {
	return usererr.Errorf(usererr.Invalid, "unknown type %q; use one of %s", name, strings.Join(Types, ", "))
}

// An InputError says which input of a bulk write was refused.
type InputError struct {
	// Index counts from 0.
	Index int
	Err   error
}

func (e *InputError) Error() string { return fmt.Sprintf("memory %d: %v", e.Index+1, e.Err) }
func (e *InputError) Unwrap() error { return e.Err }

// atIndex blames an input for a caller's mistake. Any other error is no input's fault.
func atIndex(index int, err error) error {
	if _, mistake := errors.AsType[*usererr.Error](err); mistake {
		return &InputError{Index: index, Err: err}
	}
	return err
}
