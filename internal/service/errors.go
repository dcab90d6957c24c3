package service

import (
	"errors"

	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/store"
)

// forCaller keeps the context that the packages below have wrapped around a caller's mistake.
func forCaller(err error) error {
	if mistake, ok := errors.AsType[*usererr.Error](err); ok {
		return usererr.New(mistake.Kind, err.Error())
	}
	if errors.Is(err, store.ErrNoRoom) {
		return usererr.New(usererr.Conflict, err.Error())
	}
	return err
}

// Unavailable is what the caller is told of Skein's own errors.
const Unavailable = "the store or the model is not available; try again, and see the server's log"
