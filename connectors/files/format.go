package files

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/skein/skein/internal/extract"
)

// A format is a kind of file that holds messages.
type format struct {
	// matches is given the file's first headSize bytes.
	matches func(head []byte) bool
	// split yields the file's items in order, and the same ones every time. It
	// reports damage as an item.
	split func(in *input) iter.Seq[item]
	holds capacity
}

// A capacity is how many messages a file of some format can hold.
type capacity int

const (
	noMessage capacity = iota
	oneMessage
	oneDocument
	manyMessages
	chats
)

// formats lists the archives and mail files, which their first bytes show. The first match wins.
func formats() []format {
	return []format{
		{matches: isGzip, split: splitGzip, holds: manyMessages},
		{matches: isZip, split: splitZip, holds: manyMessages},
		{matches: isTar, split: splitTar, holds: manyMessages},
		{matches: endsLinesWithCR, split: splitAtCR, holds: manyMessages},
		{matches: isMbox, split: splitMbox, holds: manyMessages},
		{matches: isEmlx, split: splitEmlx, holds: oneMessage},
		{matches: isEml, split: splitEml, holds: oneMessage},
	}
}

const (
	headSize   = 16 << 10
	bufferSize = 64 << 10
	whitespace = " \t\r\n"
)

// An input is the content of a file, a pipe or a member of an archive.
type input struct {
	*bufio.Reader
	place   string
	size    int64       // or unknownSize
	at      io.ReaderAt // nil unless the content is a file on disk
	depth   int         // the number of archives around it
	meter   *meter      // of the outermost file
	named   bool        // the user asked for this very file
	maildir string      // the label of the Maildir in which the walk found it

	modified time.Time // zero in a pipe
	settings *settings
	aside    *sideZip // set in an archive that is read from the front
}

const unknownSize = -1

func newInput(r io.Reader, place string, size int64, m *meter, s *settings) *input {
	return &input{Reader: bufio.NewReaderSize(decoded(r), bufferFor(size)), place: place, size: size, meter: m, settings: s}
}

func decoded(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// bufferFor spares a small file a large buffer.
func bufferFor(size int64) int {
	if size == unknownSize {
		return bufferSize
	}
	return int(min(max(size, headSize), bufferSize))
}

// items splits the input by its format.
func (in *input) items() iter.Seq[item] { return in.format().split(in) }

// format finds the input's format. For content that cannot be read, it is one
// that yields the reason.
func (in *input) format() format {
	head, err := in.Peek(headSize)
	if (in.maildir != "" || isMaildirPath(in.place)) && len(head) > 0 && !isGzip(head) && !isSidecar(in.place) {
		return format{split: splitMaildirFile, holds: oneMessage}
	}
	document, unwanted := format{split: splitDocument, holds: oneDocument}, isSidecar(in.place) && !in.named
	if in.isBinaryDocument(head) && !unwanted {
		return document
	}
	if f, ok := in.messageFormat(head); ok {
		return f
	}
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return fixed(in.damage(err, 0))
	case unwanted:
		return fixed()
	case extract.Supported(in.name(), textType(head)):
		return document
	case errors.Is(err, io.EOF) && isBlank(head):
		return fixed()
	}
	return fixed(item{place: in.place, err: unknownFormat(head)})
}

func isBlank(text []byte) bool { return len(bytes.TrimLeft(text, whitespace)) == 0 }

// messageFormat finds mail and chat, which win over text whatever the file's name.
func (in *input) messageFormat(head []byte) (_ format, ok bool) {
	for _, f := range formats() {
		if f.matches(head) {
			return f, true
		}
	}
	if f, ok := in.chatFormat(head); ok {
		return f, true
	}
	return format{split: splitJSONLines, holds: manyMessages}, isJSONLines(head) && !in.onlyQuotesJSON(head)
}

// fixed is the format that yields the given items, whatever the content.
func fixed(items ...item) format {
	return format{split: func(*input) iter.Seq[item] { return slices.Values(items) }}
}

// damage is the item for a read that failed at a line, or 0 for the whole input.
func (in *input) damage(err error, line int) item {
	return item{place: in.place, line: line, err: damaged(err)}
}

// damaged gives a decompressor's error its fix.
func damaged(err error) error {
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errCutShort
	case isSystemError(err) || errors.Is(err, errExpansion):
		return err
	}
	return fmt.Errorf("damaged (%w); copy or download it again", err)
}

var errCutShort = errors.New("cut short; copy or download it again")

// one yields a single item.
func one(it item) iter.Seq[item] { return slices.Values([]item{it}) }

// yieldAll reports whether yield wants more.
func yieldAll(yield func(item) bool, items []item) bool {
	for _, it := range items {
		if !yield(it) {
			return false
		}
	}
	return true
}

// none yields no item.
func none(func(item) bool) {}
