package files

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/connectors/mail"
)

var errTooLarge = fmt.Errorf("message is larger than %d MiB; remove its attachments or split it", mail.MaxSize>>20)

// A gatherer collects the bytes of one item, and lets go of them as soon as
// they are too many. It grows by chunks, since doubling would need the size of
// a large message several times over.
type gatherer struct {
	chunks [][]byte
	last   []byte
	size   int64
}

const chunkSize = 256 << 10

// Write never fails.
func (g *gatherer) Write(p []byte) (int, error) {
	if g.size += int64(len(p)); g.size > mail.MaxSize {
		g.chunks = nil
		return len(p), nil
	}
	if len(g.last)+len(p) > chunkSize {
		g.chunks = append(g.chunks, bytes.Clone(g.last))
		g.last = g.last[:0]
	}
	g.last = append(g.last, p...)
	return len(p), nil
}

// take returns what was gathered, and starts afresh.
func (g *gatherer) take() ([]byte, error) {
	defer func() { *g = gatherer{last: g.last[:0]} }()
	if g.size > mail.MaxSize {
		return nil, errTooLarge
	}
	return bytes.Join(append(g.chunks, g.last), nil), nil
}

// finishLine gathers a line of any length, given the result of its first ReadSlice.
func (g *gatherer) finishLine(r *bufio.Reader, part []byte, err error) error {
	for errors.Is(err, bufio.ErrBufferFull) {
		g.Write(part)
		part, err = r.ReadSlice('\n')
	}
	g.Write(part)
	return err
}

// whole yields the input as one item. If a read fails, the item is partial and
// one for the damage follows.
func (in *input) whole(parse func(raw []byte) (connectors.Message, error)) iter.Seq[item] {
	return func(yield func(item) bool) {
		it := item{place: in.place, parse: parse}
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
