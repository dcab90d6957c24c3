package files

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"strings"
)

// A folderCursor lists the files that were read, at 12 characters each. A count would be
// shorter, but then every deletion or changed flag in a Maildir would cause the whole
// folder to be read again.
type folderCursor []*folderEntry

type folderEntry struct {
	key fileKey
	tally
	unfinished bool
}

// A fileKey changes with a file's path, size and time, and with the options.
type fileKey [8]byte

func (f file) key() fileKey {
	sum := sha256.Sum256(fmt.Appendln(nil, f.path, f.size, f.modified, f.err, f.settings.key, f.selectionKey()))
	return fileKey(sum[:])
}

// selectionKey changes when other mail of the file is to be read.
func (f file) selectionKey() string {
	selected := f.settings.selectionAt(f.path)
	return fmt.Sprint(selected.folder.role, selected.wanted)
}

// An entry is written as its key and a varint: the messages, then these bits.
const (
	entryRejected = 1 << iota
	entryRetry
	entryLeftOut // a second varint follows, and counts them
	entryBits    = iota
)

var folderCursorPrefix = fmt.Sprintf("files/%d:", readerVersion)

func (c folderCursor) String() string {
	var data []byte
	for _, e := range c {
		n := uint64(e.messages) << entryBits
		if e.rejected {
			n |= entryRejected
		}
		if e.retry || e.unfinished {
			n |= entryRetry
		}
		if e.leftOut > 0 {
			n |= entryLeftOut
		}
		data = binary.AppendUvarint(append(data, e.key[:]...), n)
		if e.leftOut > 0 {
			data = binary.AppendUvarint(data, uint64(e.leftOut))
		}
	}
	return folderCursorPrefix + base64.RawStdEncoding.EncodeToString(data)
}

// parseFolderCursor fails if saved is empty, damaged or from another version of the reader.
func parseFolderCursor(saved string) (c folderCursor, ok bool) {
	text, ok := strings.CutPrefix(saved, folderCursorPrefix)
	data, err := base64.RawStdEncoding.DecodeString(text)
	if !ok || err != nil {
		return nil, false
	}
	for len(data) > 0 {
		var e folderEntry
		data = data[copy(e.key[:], data):]
		n, width := binary.Uvarint(data)
		if width <= 0 {
			return nil, false
		}
		e.tally = tally{messages: int(n >> entryBits), rejected: n&entryRejected != 0, retry: n&entryRetry != 0}
		data = data[width:]
		if n&entryLeftOut != 0 {
			n, width = binary.Uvarint(data)
			if width <= 0 {
				return nil, false
			}
			e.leftOut = int(n)
			data = data[width:]
		}
		c = append(c, &e)
	}
	return c, true
}

// isFolderCursor also accepts the cursor of another reader, which is outdated but not damaged.
func isFolderCursor(saved string) bool {
	if !strings.HasPrefix(saved, folderCursorPrefix) {
		return strings.HasPrefix(saved, "files/")
	}
	entries, _, _ := strings.Cut(saved, endsMark)
	_, ok := parseFolderCursor(entries)
	return ok
}
