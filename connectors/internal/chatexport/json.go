package chatexport

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"
	"unicode/utf8"
)

// maxNesting bounds the depth of the values that are passed over.
const maxNesting = 1000

var (
	errStopped  = errors.New("the caller has seen enough")
	errShape    = errors.New("a value of the wrong kind")
	errNesting  = fmt.Errorf("nested more than %d deep", maxNesting)
	errCutShort = errors.New("cut short here; what precedes was read, so export or copy it again for the rest")
)

// A walker goes through a JSON file value by value.
type walker struct {
	decoder *json.Decoder
	source  io.Reader
	lines   lineCount // of all that the decoder has taken
	taken   int64
}

func newWalker(source io.Reader) *walker {
	w := &walker{source: source}
	w.decoder = json.NewDecoder(w)
	w.decoder.UseNumber()
	return w
}

// Read feeds the decoder. It fails at maxMessage, since the decoder would buffer a value of any size.
func (w *walker) Read(p []byte) (int, error) {
	if w.taken-w.decoder.InputOffset() > maxMessage {
		return 0, errTooLarge
	}
	const step = 4 << 10 // Small reads keep the method line cheap, since it scans the decoder's buffer.
	n, err := w.source.Read(p[:min(len(p), step)])
	w.taken += int64(n)
	_, _ = w.lines.Write(p[:n])
	if err != nil && !errors.Is(err, io.EOF) {
		err = ReadError{err}
	}
	return n, err
}

type lineCount int

func (c *lineCount) Write(p []byte) (int, error) {
	*c += lineCount(bytes.Count(p, []byte("\n")))
	return len(p), nil
}

// line is the number of the line that the walk has reached.
func (w *walker) line() int {
	var ahead lineCount
	_, _ = io.Copy(&ahead, w.decoder.Buffered()) // neither side can fail
	return int(w.lines-ahead) + 1
}

// within calls each until the object or array that comes next has ended. Null is an empty one.
func (w *walker) within(open json.Delim, each func() error) error {
	token, err := w.decoder.Token()
	if err != nil || token == nil {
		return err
	}
	if token != open {
		return errShape
	}
	for w.decoder.More() {
		if err := each(); err != nil {
			return err
		}
	}
	_, err = w.decoder.Token()
	return err
}

// object calls field, which must take the value, with each key.
func (w *walker) object(field func(key string) error) error {
	return w.within('{', func() error {
		token, err := w.decoder.Token()
		if err != nil {
			return err
		}
		key, _ := token.(string)
		return field(key)
	})
}

// skip passes over a value of any size.
func (w *walker) skip() error {
	for depth := 0; depth <= maxNesting; {
		token, err := w.decoder.Token()
		switch token {
		case json.Delim('{'), json.Delim('['):
			depth++
		case json.Delim('}'), json.Delim(']'):
			depth--
		}
		if err != nil || depth == 0 {
			return err
		}
	}
	return errNesting
}

// decode takes what it can of the next value.
func (w *walker) decode(v any) error { return lenient(w.decoder.Decode(v)) }

// lenient ignores a field of the wrong type, since encoding/json fills the other fields all the same.
func lenient(err error) error {
	if _, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return nil
	}
	return err
}

// eachRow yields what convert makes of each element of an array, unless that is a notice.
func eachRow[T any](w *walker, yield func(Entry) bool, convert func(row *T) (e Entry, notice bool)) error {
	return w.within('[', func() error {
		var raw json.RawMessage
		if err := w.decoder.Decode(&raw); err != nil {
			return err
		}
		var row T
		_ = json.Unmarshal(raw, &row) // convert names a field that it cannot do without
		e, notice := convert(&row)
		if !utf8.Valid(raw) {
			e = Entry{Err: errNotUTF8}
		}
		e.Line = w.line() - bytes.Count(raw, []byte("\n"))
		if !notice && !yield(e) {
			return errStopped
		}
		return nil
	})
}

// A layout walks the next top-level value of a file. It calls messages at each chat's array of
// messages, with the chat's header H. The header is complete only when the chat's object has ended.
type layout[H any] func(w *walker, messages func(header *H) error) error

// all walks every top-level value. A file has several if exports were concatenated.
func (l layout[H]) all(w *walker, messages func(header *H) error) error {
	for {
		if err := l(w, messages); err != nil {
			return err
		}
		if !w.decoder.More() {
			_, err := w.decoder.Token()
			if errors.Is(err, io.EOF) {
				return nil
			}
			return err
		}
	}
}

// read goes through the file twice, since JSON does not promise that a chat's name
// comes before its messages. begin is called for each chat.
func (l layout[H]) read(e Export, begin func(w *walker, header *H, yield func(Entry) bool) error) iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		var headers []*H
		w := newWalker(e.Open())
		_ = l.all(w, func(header *H) error { // the second pass meets the same error
			headers = append(headers, header)
			return w.within('[', func() error { return w.decode(&struct{}{}) })
		})
		w = newWalker(e.Open())
		err := l.all(w, func(header *H) error {
			if len(headers) > 0 {
				header = headers[0]
				headers = headers[1:]
			}
			return begin(w, header, yield)
		})
		if err != nil && !errors.Is(err, errStopped) {
			yield(w.fault(err))
		}
	}
}

// fault is the entry for the error that ended the walk.
func (w *walker) fault(err error) Entry {
	_, unread := errors.AsType[ReadError](err)
	switch {
	case unread || errors.Is(err, errTooLarge):
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		return Entry{Line: int(w.lines) + 1, Err: errCutShort}
	default:
		err = fmt.Errorf("damaged from here on (%w); what precedes was read, so export it again for the rest", err)
	}
	return Entry{Line: w.line(), Err: err}
}

// keyPaths returns the keys of the object that head begins, and those one level
// below, as in "messages.from". Arrays do not count as a level.
func keyPaths(head []byte) map[string]bool {
	if !bytes.HasPrefix(bytes.TrimSpace(head), []byte("{")) {
		return nil
	}
	paths := map[string]bool{}
	w := newWalker(bytes.NewReader(head))
	_ = w.object(func(outer string) error { // head may end anywhere
		paths[outer] = true
		note := func(inner string) error {
			paths[outer+"."+inner] = true
			return w.skip()
		}
		switch value := bytes.TrimLeft(head[w.decoder.InputOffset():], ": \t\r\n"); {
		case bytes.HasPrefix(value, []byte("{")):
			return w.object(note)
		case outer == "messages":
			return w.within('[', func() error { return w.object(note) })
		}
		return w.skip()
	})
	return paths
}

// A scalar is a string, or a number as it was written. Anything else is empty.
type scalar string

func (s *scalar) UnmarshalJSON(raw []byte) error {
	switch {
	case raw[0] == '"':
		return json.Unmarshal(raw, (*string)(s))
	case raw[0] == '-' || '0' <= raw[0] && raw[0] <= '9':
		*s = scalar(strings.TrimSuffix(string(raw), ".0"))
	}
	return nil
}
