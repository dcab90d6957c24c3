package files

import (
	"context"
	"encoding/json"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/skein/skein/connectors"
)

// A sighting's locator shows that this package has read the message from a file on disk.
// Only then may [Connector.Retrieve] open the sighting's place.
const (
	// inFile is the locator of a file's message. In an mbox, the offset of its From line follows.
	inFile = "file:"
	// inFolder is that of a chat's line whose whole folder or archive was given, and so its files too.
	inFolder = inFile + "folder"
)

// locator returns the locator of the message that starts at an offset of the input. A pipe has none.
func (in *input) locator(offset int64) string {
	switch {
	case in.meter.size == unknownSize:
		return ""
	case offset == 0:
		return inFile
	}
	return inFile + strconv.FormatInt(offset, 10)
}

// chatLocator is the locator of a line that has files.
func (in *input) chatLocator() string {
	if in.named || in.meter.size == unknownSize {
		return in.locator(0)
	}
	return inFolder
}

// IsOwn reports whether a sighting's locator is one of this package's.
func IsOwn(seen connectors.Sighting) bool { return strings.HasPrefix(seen.Locator, inFile) }

// offsetIn returns a locator's offset, or 0.
func offsetIn(locator string) int64 {
	offset, _ := strconv.ParseInt(strings.TrimPrefix(locator, inFile), 10, 64)
	return max(offset, 0)
}

// hasRead reports whether the source has read the file on disk that holds a sighting. A sighting
// from format 1 has no locator, so one of the source's cursors must show that.
func hasRead(ctx context.Context, cursor connectors.CursorFunc, seen connectors.Sighting, path string) (bool, error) {
	if IsOwn(seen) {
		return true, nil
	}
	saved, err := cursor(ctx, connectors.Stream{Name: printable(path)})
	if err != nil {
		return false, err
	}
	// Another type of source may have a stream of this name, as an IMAP folder can look like a path.
	var own fileCursor
	if json.Unmarshal([]byte(saved), &own) == nil && own.Reader > 0 && own.Digest != "" {
		return true, nil
	}
	dir := filepath.Dir(path)
	streams := []string{folderStreamName(dir), filepath.Join(dir, "*")}
	if name := filepath.Base(dir); name == "cur" || name == "new" {
		maildir := filepath.Dir(dir)
		streams = append(streams, folderStreamName(maildir), filepath.Join(maildir, "new", "*"))
	}
	return hasFolderCursor(ctx, cursor, streams...)
}

func hasFolderCursor(ctx context.Context, cursor connectors.CursorFunc, streams ...string) (bool, error) {
	for _, name := range streams {
		saved, err := cursor(ctx, connectors.Stream{Name: printable(name)})
		if err != nil {
			return false, err
		}
		if saved != "" && isFolderCursor(saved) {
			return true, nil
		}
	}
	return false, nil
}
