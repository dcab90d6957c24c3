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

// A gatherer collects the bytes of one item. A large one waits on disk until
// its size is known, so that it is held once, or not at all if it is too large.
type gatherer struct {
	buffer []byte
	spill  *scratchFile
	size   int64
	// isJSON lowers the limit to that of a message in JSON.
	isJSON bool
	err    error
}

// add leaves its errors to take, since the item must be read to its end.
func (g *gatherer) add(p []byte) {
	g.size += int64(len(p))
	if g.isJSON && g.size > jsonmessage.MaxSize+int64(len("\r\n")) {
		g.err = jsonmessage.ErrTooLarge
	} else if g.size > mail.MaxSize {
		g.err = errTooLarge
	}
	if g.err != nil {
		return
	}
	if len(g.buffer)+len(p) > spillSize {
		g.err = g.spillBuffer()
	}
	g.buffer = append(g.buffer, p...)
}

func (g *gatherer) Write(p []byte) (int, error) {
	g.add(p)
	return len(p), nil
}

func (g *gatherer) spillBuffer() (err error) {
	if g.spill == nil {
		if g.spill, err = newScratchFile(); err != nil {
			return err
		}
	}
	_, err = g.spill.Write(g.buffer)
	g.buffer = g.buffer[:0]
	return err
}

// take returns what was gathered, and starts afresh. It must follow the last add.
func (g *gatherer) take() ([]byte, error) {
	defer func() { *g = gatherer{buffer: g.buffer[:0]} }()
	if g.spill != nil {
		defer g.spill.Close()
	}
	if g.err != nil {
		return nil, g.err
	}
	raw := make([]byte, g.size)
	spilled := len(raw) - len(g.buffer)
	copy(raw[spilled:], g.buffer)
	if g.spill == nil {
		return raw, nil
	}
	_, err := g.spill.ReadAt(raw[:spilled], 0)
	return raw, err
}

// finishLine gathers a line of any length, given the result of its first ReadSlice.
func (g *gatherer) finishLine(r *bufio.Reader, part []byte, err error) error {
	for errors.Is(err, bufio.ErrBufferFull) {
		g.add(part)
		part, err = r.ReadSlice('\n')
	}
	g.add(part)
	return err
}

// whole yields the input as one item. If a read fails, the item is partial and
// one for the damage follows.
func (in *input) whole(parse func(raw []byte) (connectors.Message, error)) iter.Seq[item] {
	return func(yield func(item) bool) {
		it := item{place: in.place, parse: parse, cuttable: true}
		if in.size > mail.MaxSize {
			it.err = errTooLarge
			yield(it)
			return
		}
		var g gatherer
		_, err := io.Copy(&g, in.Reader)
		it.raw, it.err = g.take()
		it.partial = err != nil
		if yield(it) && err != nil {
			yield(in.damage(err, 0))
		}
	}
}
