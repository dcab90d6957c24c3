package files

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"iter"
	"os"
	"path/filepath"
	"time"

	"github.com/skein/skein/connectors"
)

const (
	// markSize is how many bytes before its former end show that a file has only
	// been added to.
	markSize = 4 << 10
	// halfLineWait is how long after the last write an incomplete line of JSON becomes a reject.
	halfLineWait = time.Minute
)

// An openEnd is the last mail of a watched file, as it was when it was read.
//
// Nothing shows whether such a mail is complete, and a writer may pause for any time.
// So it is stored at once, under a sighting that is withdrawn if the mail grows.
// Marking it Partial would not be enough: the cut may fall in its Message-ID, or
// change the hash that serves as its id.
type openEnd struct {
	Size int64  `json:"size"` // of the file
	Mark uint32 `json:"mark"` // see file.mark
	Line int    `json:"line"` // as in item
	Sum  uint32 `json:"sum"`  // of the mail
}

func (f file) endAt(last item) openEnd {
	return openEnd{Size: f.size, Mark: f.mark(f.size), Line: last.line, Sum: crc32.ChecksumIEEE(last.raw)}
}

// mark sums the bytes before offset.
func (f file) mark(offset int64) uint32 {
	sum := crc32.NewIEEE()
	if opened, err := os.Open(f.path); err == nil {
		defer opened.Close()
		size := min(offset, markSize)
		_, _ = io.Copy(sum, io.NewSectionReader(opened, offset-size, size)) // the reading proper reports errors
	}
	return sum.Sum32()
}

// is reports whether it is the same mail, unchanged.
func (e openEnd) is(it item) bool {
	return e.Size > 0 && it.line == e.Line && crc32.ChecksumIEEE(it.raw) == e.Sum
}

// sighting names a single mail or a document as the listing of its folder does.
func (e openEnd) sighting(f file) connectors.Sighting {
	if e.Line == 0 {
		return connectors.Sighting{Place: printable(filepath.Dir(f.path)), ProviderID: printable(filepath.Base(f.path))}
	}
	return connectors.Sighting{Place: printable(f.path), ProviderID: fmt.Sprintf("%d-%08x", e.Line, e.Sum)}
}

// cutShort returns the mail's sighting if the bytes appended to f since have changed the mail.
// It returns nothing for a file that was rewritten, since the old mail may have been complete.
func (e openEnd) cutShort(ctx context.Context, f file) []connectors.Sighting {
	if e.Size == 0 || f.size <= e.Size || f.mark(e.Size) != e.Mark {
		return nil
	}
	for it := range f.items(f.newMeter(ctx)) {
		if it.line == e.Line && it.err == nil && !e.is(it) {
			return []connectors.Sighting{e.sighting(f)}
		}
		if it.line >= e.Line {
			break
		}
	}
	return nil
}

// follow is [file.items], but treats the last item of a watched file as possibly incomplete. was is the
// file's end at the last reading. A Maildir needs no such care, since its files appear whole.
func (f file) follow(m *meter, was openEnd) iter.Seq[item] {
	if !f.watched || f.maildir != "" || isMaildirPath(f.path) {
		return f.items(m)
	}
	return func(yield func(item) bool) {
		var last *item
		for it := range f.items(m) {
			// An archive that ends early is a reject, and its half mail waits for the rest.
			if last != nil && (!last.partial || !errors.Is(it.err, errCutShort)) {
				if was.Line > 0 && last.place == f.path && was.is(*last) {
					last.closes = new(was.sighting(f))
				}
				if !yield(*last) {
					return
				}
			}
			last = &it
		}
		if last != nil {
			yield(f.leaveOpen(*last))
		}
	}
}

// leaveOpen marks a file's last item, so that it can be replaced if more of it is written.
func (f file) leaveOpen(last item) item {
	switch {
	case last.err != nil || last.place != f.path:
	case last.cuttable:
		last.end = new(f.endAt(last))
		last.sighting = last.end.sighting(f)
	case last.isDocument:
		last.sighting = openEnd{}.sighting(f)
	case last.isLine:
		last.deferred = !json.Valid(last.raw) && time.Since(time.Unix(0, f.modified)).Abs() < halfLineWait
	}
	return last
}
