package files

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"strings"

	"github.com/skein/skein/connectors"
)

// A target narrows the reading of a file to the part that holds one message.
type target struct {
	// place is a file, a member of an archive, or a Maildir within an archive.
	place string
	// unique is the part of a Maildir file's name that never changes.
	unique string
	// offset is where to start in an mbox.
	offset int64
	// verbatim, if set, asks for up to so many of the member's own bytes, instead of its messages.
	verbatim int64
}

// leadsThrough reports whether an archive's member must be read. With a nil target, all must.
func (t *target) leadsThrough(member string) bool {
	if t == nil {
		return true
	}
	place := printable(member)
	if place == t.place || strings.HasPrefix(t.place, place+string(filepath.Separator)) {
		return true
	}
	unique, _ := cutFlags(filepath.Base(member))
	return unique == t.unique && filepath.Dir(filepath.Dir(place)) == t.place
}

// takesVerbatim reports whether the member's own bytes are wanted.
func (t *target) takesVerbatim(member string) bool {
	return t != nil && t.verbatim > 0 && printable(member) == t.place
}

func (t *target) readVerbatim(content io.Reader, place string) iter.Seq[item] {
	raw, err := io.ReadAll(io.LimitReader(content, t.verbatim))
	return one(item{place: place, raw: raw, err: err})
}

// skipToTarget moves to the target's offset. Content that is compressed has to be read up to there.
func (in *input) skipToTarget() {
	t := in.settings.target
	if t == nil || t.offset == 0 {
		return
	}
	if in.at == nil {
		_, _ = io.CopyN(io.Discard, in.Reader, t.offset) // An error comes again with the next read.
		return
	}
	rest := io.NewSectionReader(in.at, t.offset, max(in.size-t.offset, 0))
	in.Reader = bufio.NewReaderSize(meteredReader{rest, in.meter, new(int64)}, bufferSize)
}

// fileOf returns the file on disk that holds a sighting's message: its own, or the archive around it.
func fileOf(seen connectors.Sighting) (path string, isMaildirFile bool, _ error) {
	path, info, err := nearestOnDisk(seen.Place)
	switch {
	case err != nil:
		return "", false, err
	case !info.IsDir():
		return path, false, nil
	case printable(path) != seen.Place || !filepath.IsLocal(seen.ProviderID) || filepath.Base(seen.ProviderID) != seen.ProviderID:
		return "", false, fs.ErrNotExist
	}
	if found := findInMaildir(path, seen.ProviderID); found != "" {
		return found, true, nil
	}
	return withRealName(path, seen.ProviderID), false, nil // A watched folder names its single files so.
}

// nearestOnDisk returns as much of a place as exists.
func nearestOnDisk(place string) (string, fs.FileInfo, error) {
	info, err := os.Stat(place)
	if err == nil || errors.Is(err, fs.ErrPermission) || place == filepath.Dir(place) {
		return place, info, err
	}
	parent, parentInfo, err := nearestOnDisk(filepath.Dir(place))
	if err != nil || !parentInfo.IsDir() || printable(parent) != filepath.Dir(place) {
		return parent, parentInfo, err
	}
	path := withRealName(parent, filepath.Base(place))
	if info, err := os.Stat(path); err == nil {
		return path, info, nil
	}
	return parent, parentInfo, nil
}

// withRealName joins a folder and a name in it, and undoes [printable] on the name.
func withRealName(dir, name string) string {
	if strings.Contains(name, `\x`) {
		entries, _ := os.ReadDir(dir) // Opening the file reports the error.
		for _, entry := range entries {
			if printable(entry.Name()) == name {
				return filepath.Join(dir, entry.Name())
			}
		}
	}
	return filepath.Join(dir, name)
}

// usualFlags are tried before a Maildir is listed, which takes long if it is large.
var usualFlags = []string{"", ":2,S", ":2,", ":2,RS", ":2,FS", ":2,PS", ":2,FRS"}

// findInMaildir returns the file with a unique name, whatever its flags are now, or "".
func findInMaildir(dir, unique string) string {
	// Mail moves from new to cur, so in this order a move hides nothing.
	parts := []string{filepath.Join(dir, "new"), filepath.Join(dir, "cur")}
	for _, part := range parts {
		for _, flags := range usualFlags {
			if _, err := os.Stat(filepath.Join(part, unique+flags)); err == nil {
				return filepath.Join(part, unique+flags)
			}
		}
	}
	start, _, _ := strings.Cut(unique, `\x`)
	for _, part := range parts {
		entries, _ := os.ReadDir(part) // A Maildir may lack either part.
		for _, entry := range entries {
			if !strings.HasPrefix(entry.Name(), start) {
				continue
			}
			if name, _ := cutFlags(entry.Name()); name == unique {
				return filepath.Join(part, entry.Name())
			}
		}
	}
	return ""
}

// A countingReader counts the bytes that it has given.
type countingReader struct {
	r     io.Reader
	count int64
}

func (c *countingReader) Read(p []byte) (int, error) {
	n, err := c.r.Read(p)
	c.count += int64(n)
	return n, err
}
