package files

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"path/filepath"

	"github.com/skein/skein/connectors/internal/chatexport"
)

// chatFormat returns the format of a chat export. One that is not supported is a
// reject, even if the user named it.
func (in *input) chatFormat(head []byte) (_ format, ok bool) {
	read, err := chatexport.Detect(head)
	if err != nil {
		return fixed(item{place: in.place, err: err}), true
	}
	return format{split: func(in *input) iter.Seq[item] { return in.splitChat(read) }, capacity: chats}, read != nil
}

func (in *input) splitChat(read chatexport.Reader) iter.Seq[item] {
	return func(yield func(item) bool) {
		err := in.rereading(func(open func() io.Reader) {
			export := chatexport.Export{
				Open: open, Path: filepath.ToSlash(printable(in.place)),
				Zone: in.settings.Zone, Order: chatexport.Order(in.settings.DateOrder),
			}
			for entry := range read(export) {
				if !yield(in.chatItem(entry)) {
					return
				}
			}
		})
		if err != nil {
			yield(in.damage(err, 0))
		}
	}
}

func (in *input) chatItem(e chatexport.Entry) item {
	if unread, ok := errors.AsType[chatexport.ReadError](e.Err); ok {
		return in.damage(unread.Err, e.Line)
	}
	if guess, ok := errors.AsType[chatexport.Guess](e.Err); ok {
		advice := in.settings.optionName("--date-order "+string(guess.Other), fmt.Sprintf("date_order = %q", guess.Other))
		return item{place: in.place, err: notice{fmt.Errorf("%w; if that is wrong, use %s", guess, advice)}}
	}
	if e.Err != nil {
		return item{place: in.place, line: e.Line, err: e.Err}
	}
	it := ready(in.place, e.Line, e.Message)
	it.cuttable = e.Growing
	if len(e.Message.Attachments) > 0 {
		it.files = e.Files
		it.locator = in.chatLocator()
	}
	return it
}

// rereading calls use with a function that returns the input from its beginning, any number of times.
// An input that is neither on disk nor small is copied to a temporary file for that.
func (in *input) rereading(use func(open func() io.Reader)) error {
	if in.at != nil {
		use(func() io.Reader {
			in.meter.read = 0 // Progress is that of the last pass.
			return decoded(meteredReader{io.NewSectionReader(in.at, 0, in.size), in.meter, new(int64)})
		})
		return nil
	}
	if all, err := in.Peek(in.Size()); errors.Is(err, io.EOF) {
		use(func() io.Reader { return bytes.NewReader(all) })
		return nil
	}
	scratch, err := newScratchFile()
	if err != nil {
		return err
	}
	defer scratch.Close()
	size, err := io.Copy(scratch, in.Reader)
	use(func() io.Reader { return io.MultiReader(io.NewSectionReader(scratch, 0, size), errorReader{err}) })
	return nil
}

// An errorReader repeats the error with which a copy ended, or io.EOF if there was none.
type errorReader struct{ err error }

func (e errorReader) Read([]byte) (int, error) {
	if e.err == nil {
		return 0, io.EOF
	}
	return 0, e.err
}
