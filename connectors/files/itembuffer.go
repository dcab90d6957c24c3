package files

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/connectors/internal/jsonmessage"
	"github.com/skein/skein/connectors/mail"
)

var errTooLarge = fmt.Errorf("message is larger than %d MiB; remove its attachments or split it", mail.MaxSize>>20)

// spillSize is how much of an item is gathered in memory.
const spillSize = 4 << 20

// An itemBuffer collects the bytes of one item. A large item goes to disk until its size is
// known, so that it is in memory only once, or not at all if it is too large.
type itemBuffer struct {
	buffer []byte
	spill  *scratchFile
	size   int64
	// isJSON lowers the limit to that of a message in JSON.
	isJSON bool
	err    error
}

// add appends p. It keeps any error for take, since the caller must read to the item's end in any case.
func (buf *itemBuffer) add(p []byte) {
	buf.size += int64(len(p))
	if buf.isJSON && buf.size > jsonmessage.MaxSize+int64(len("\r\n")) {
		buf.err = jsonmessage.ErrTooLarge
	} else if buf.size > mail.MaxSize {
		buf.err = errTooLarge
	}
	if buf.err != nil {
		return
	}
	if len(buf.buffer)+len(p) > spillSize {
		buf.err = buf.spillBuffer()
	}
	buf.buffer = append(buf.buffer, p...)
}

func (buf *itemBuffer) Write(p []byte) (int, error) {
	buf.add(p)
	return len(p), nil
}

func (buf *itemBuffer) spillBuffer() (err error) {
	if buf.spill == nil {
		if buf.spill, err = newScratchFile(); err != nil {
			return err
		}
	}
	_, err = buf.spill.Write(buf.buffer)
	buf.buffer = buf.buffer[:0]
	return err
}

// take returns what was gathered, and starts afresh. It must follow the last add.
func (buf *itemBuffer) take() ([]byte, error) {
	defer func() { *buf = itemBuffer{buffer: buf.buffer[:0]} }()
	if buf.spill != nil {
		defer buf.spill.Close()
	}
	if buf.err != nil {
		return nil, buf.err
	}
	raw := make([]byte, buf.size)
	spilled := len(raw) - len(buf.buffer)
	copy(raw[spilled:], buf.buffer)
	if buf.spill == nil {
		return raw, nil
	}
	_, err := buf.spill.ReadAt(raw[:spilled], 0)
	return raw, err
}

// finishLine gathers a line of any length, given the result of its first ReadSlice.
func (buf *itemBuffer) finishLine(r *bufio.Reader, part []byte, err error) error {
	for errors.Is(err, bufio.ErrBufferFull) {
		buf.add(part)
		part, err = r.ReadSlice('\n')
	}
	buf.add(part)
	return err
}

// whole yields the input as one item. If a read fails, that item is partial, and
// a second item has the error.
func (in *input) whole(parse func(raw []byte) (connectors.Message, error)) iter.Seq[item] {
	return func(yield func(item) bool) {
		it := item{place: in.place, parse: parse, cuttable: true, locator: in.locator(0)}
		if in.size > mail.MaxSize {
			it.err = errTooLarge
			yield(it)
			return
		}
		var buf itemBuffer
		_, err := io.Copy(&buf, in.Reader)
		it.raw, it.err = buf.take()
		it.partial = err != nil
		if yield(it) && err != nil {
			yield(in.damage(err, 0))
		}
	}
}
