package store

import "fmt"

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
