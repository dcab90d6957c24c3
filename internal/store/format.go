package store

import (
	"context"
	"fmt"

	"github.com/skein/skein/internal/base/model"
)

// A NewerFormatError refuses a store that a later release has written.
type NewerFormatError struct{ Found, Known int }

func (e *NewerFormatError) Error() string {
	return fmt.Sprintf("it has format %d, and this skein reads up to format %d; upgrade skein to open it", e.Found, e.Known)
}

// Migrate brings a store from format found to the latest. steps[n] turns format
// n into n+1, and format 0 is an empty store. apply runs one step and records
// the format that it reaches.
func Migrate[Step any](found int, steps []Step, apply func(step Step, reaches int) error) error {
	if found > len(steps) {
		return &NewerFormatError{Found: found, Known: len(steps)}
	}
	for format := found; format < len(steps); format++ {
		if err := apply(steps[format], format+1); err != nil {
			return fmt.Errorf("migrate to format %d: %w", format+1, err)
		}
	}
	return nil
}

// CollectionsWith returns the names of the collections that have a record. A migration that
// needs more than a back end knows finds its work with it.
func (h *Handle) CollectionsWith(ctx context.Context, kind model.RecordKind, key string) ([]string, error) {
	return h.backend.CollectionsWith(ctx, kind, key)
}
