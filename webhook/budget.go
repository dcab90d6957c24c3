package webhook

import (
	"errors"
	"fmt"
	"io"
	"sync"
)

const (
	// maxBody is above the largest mail that the big providers pass on.
	maxBody = 64 << 20
	// maxHeld bounds the bytes of all bodies that a handler has in memory. A signature can
	// only be checked at a body's end, so anyone can make the handler read one.
	maxHeld = 256 << 20
	// reserved is the share of maxHeld that is kept for bodies up to smallBody, so
	// that a few large uploads cannot shut out ordinary events.
	reserved  = 64 << 20
	smallBody = 1 << 20
	firstRead = 4 << 10
)

var (
	errTooLarge = fmt.Errorf("the body is over %d MiB; leave out the attachments", maxBody>>20)
	errBusy     = errors.New("too many bodies are being read at once")
)

// A budget counts the bytes of the bodies that are in memory.
type budget struct {
	mu   sync.Mutex
	held int
}

// read returns all of r. It charges for bytes as they come, not as they are
// announced. The caller releases the result, also after an error.
func (b *budget) read(r io.Reader) (body []byte, err error) {
	for err == nil && len(body) <= maxBody {
		if len(body) == cap(body) {
			size := max(2*cap(body), firstRead)
			if size >= maxBody {
				size = maxBody + 1 // The extra byte tells a full body from one too long.
			}
			if !b.grow(cap(body), size) {
				return body, errBusy
			}
			body = append(make([]byte, 0, size), body...)
		}
		var n int
		n, err = r.Read(body[len(body):cap(body)])
		body = body[:len(body)+n]
	}
	switch {
	case len(body) > maxBody:
		return body, errTooLarge
	case errors.Is(err, io.EOF):
		return body, nil
	}
	return body, err
}

func (b *budget) grow(from, to int) bool {
	limit := maxHeld
	if to > smallBody {
		limit -= reserved
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.held+to-from > limit {
		return false
	}
	b.held += to - from
	return true
}

func (b *budget) release(body []byte) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.held -= cap(body)
}
