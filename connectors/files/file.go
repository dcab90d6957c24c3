package files

import (
	"bufio"
	"context"
	"io"
	"io/fs"
	"iter"
	"os"
)

// A file is what the plan saw of a file on disk.
type file struct {
	path     string // absolute
	size     int64
	modified int64  // in Unix nanoseconds
	err      error  // why it cannot be read, if that is plain already
	named    bool   // see input
	maildir  string // see input
	watched  bool   // it may be half written
}

func newFile(path string, info fs.FileInfo) file {
	return file{path: path, size: info.Size(), modified: info.ModTime().UnixNano()}
}

func (f file) newMeter(ctx context.Context) *meter { return &meter{ctx: ctx, size: f.size} }

// open lends the file's content to use.
func (f file) open(m *meter, use func(*input)) error {
	if f.err != nil {
		return f.err
	}
	opened, err := os.Open(f.path)
	if err != nil {
		return err
	}
	defer opened.Close()
	var content io.Reader = opened
	if f.watched { // Each look at a growing file must find the same end.
		content = io.LimitReader(opened, f.size)
	}
	in := newInput(bufio.NewReaderSize(meteredReader{content, m, &m.read}, bufferFor(f.size)), f.path, f.size, m)
	in.at, in.named, in.maildir = meteredFile{opened, m}, f.named, f.maildir
	use(in)
	return nil
}

// items reads the file from its beginning.
func (f file) items(m *meter) iter.Seq[item] {
	return func(yield func(item) bool) {
		if err := f.open(m, func(in *input) { in.items()(yield) }); err != nil {
			yield(item{place: f.path, err: err})
		}
	}
}

// capacity looks at the file's first bytes alone.
func (f file) capacity(ctx context.Context) (holds capacity) {
	if f.open(f.newMeter(ctx), func(in *input) { holds = in.format().holds }) != nil {
		return noMessage
	}
	return holds
}
