// Package extract reads the text of attachments and documents, in process and
// within fixed bounds of time and memory. docs/documents.md gives the formats and
// the limits.
package extract

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/semaphore"
)

// MaxBytes is the size of the largest file that is read.
const MaxBytes = 32 << 20

const (
	maxText     = 4 << 20          // bytes of text from one file
	maxTime     = 60 * time.Second // for one file
	maxParallel = 4                // files at once, in the whole process
)

// The notes that Text returns, which users read.
var (
	errUnsupported = errors.New("format not supported")
	errTooLarge    = fmt.Errorf("larger than %d MiB", MaxBytes>>20)
	errCut         = fmt.Errorf("cut at %d MiB of text", maxText>>20)
	errSlow        = fmt.Errorf("not read within %d seconds", maxTime/time.Second)
	errDamaged     = errors.New("damaged")
	errEncrypted   = errors.New("encrypted")
)

// Supported reports whether a file of this name or media type is worth giving to
// [Text]. Either may be empty.
func Supported(name, mediaType string) bool { return declared(name, mediaType) != nil }

// Text returns the text of a file as valid UTF-8 with "\n" line ends. The same
// file always gives the same text. It is safe for concurrent use.
//
// An error is either ctx's own, or a short note for the user, such as "encrypted".
// A note may come with the text that could be read.
func Text(ctx context.Context, name, mediaType string, content []byte) (string, error) {
	read := readerFor(name, mediaType, content)
	switch {
	case read == nil:
		return "", errUnsupported
	case len(content) > MaxBytes:
		return "", errTooLarge
	}
	var out output
	err := guarded(ctx, read, &out, content)
	switch {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case errors.Is(err, errSlow):
		return "", err // how far it got depends on the machine
	case out.full:
		err = errCut
	}
	return out.text(), err
}

// A reader writes the text of one format. It stops when out is full or ctx ends.
// Its error is a note for the user.
type reader func(ctx context.Context, out *output, content []byte) error

var turns = semaphore.NewWeighted(maxParallel)

// guarded runs read in its turn and within maxTime, and takes a panic for a sign of
// a bad file.
func guarded(ctx context.Context, read reader, out *output, content []byte) (err error) {
	if err := turns.Acquire(ctx, 1); err != nil {
		return err
	}
	defer turns.Release(1)
	ctx, cancel := context.WithTimeout(ctx, maxTime)
	defer cancel()
	defer func() {
		if recover() != nil {
			err = errDamaged
		}
		if err != nil && ctx.Err() != nil {
			err = errSlow
		}
	}()
	return read(ctx, out, content)
}
