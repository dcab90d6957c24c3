package connectors

import "errors"

// Permanent marks err as one that no retry will mend, such as a missing path or
// a wrong password. An error without the mark is taken to be passing.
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
