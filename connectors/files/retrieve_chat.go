package files

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skein/skein/connectors"
)

// A chat's export only names its files, and in WhatsApp anyone can type such a name. So a file is
// handed over only if the user gave Skein the whole folder or archive, and only from within that.

const (
	errChatAlone    connectors.GoneError = "the chat was imported without its files; import its folder or archive"
	errNotInExport  connectors.GoneError = "the export does not hold the file"
	errHoldsMessage connectors.GoneError = "the file is an archive or holds messages, which are read and governed one by one"
)

// chatFile returns a file that came with a line of a chat export.
func (r *retrieval) chatFile(ctx context.Context, it item) (connectors.Original, error) {
	if r.Attachment > len(it.files) || !canBeInExport(it.files[r.Attachment-1]) {
		return connectors.Original{}, errNotInExport
	}
	if err := r.checkFolderWasGiven(ctx, it); err != nil {
		return connectors.Original{}, err
	}
	place := filepath.Join(filepath.Dir(it.place), it.files[r.Attachment-1])
	content, err := r.verbatim(ctx, place)
	if errors.Is(err, fs.ErrNotExist) {
		return connectors.Original{}, errNotInExport
	}
	if err != nil {
		return connectors.Original{}, err
	}
	original, err := r.Found(content)
	if err != nil {
		return connectors.Original{}, err
	}

	in := newInput(bytes.NewReader(content), place, int64(len(content)), r.file.newMeter(ctx), r.file.settings)
	if holds := in.format().capacity; holds != noMessage && holds != oneDocument {
		return connectors.Original{}, errHoldsMessage
	}
	stated := it.ready.Attachments[r.Attachment-1].Size
	if stated != 0 && stated != int64(len(content)) {
		return connectors.Original{}, connectors.ErrChanged
	}
	original.Document = printable(place)
	return original, nil
}

// canBeInExport reports whether a path stays in the export's folder, and leads through nothing hidden such as .git.
func canBeInExport(path string) bool {
	isHidden := func(name string) bool { return strings.HasPrefix(name, ".") }
	return filepath.IsLocal(path) && !slices.ContainsFunc(strings.Split(filepath.ToSlash(filepath.Clean(path)), "/"), isHidden)
}

func (r *retrieval) checkFolderWasGiven(ctx context.Context, it item) error {
	isInArchive := it.place != r.file.path
	if isInArchive || r.Sighting.Locator == inFolder {
		return nil
	}
	given, err := hasFolderCursor(ctx, r.cursor, folderStreamName(filepath.Dir(it.place)))
	if err == nil && !given {
		return errChatAlone
	}
	return err
}

// readBeside reads a regular file in or below the export's folder. No link leads out of that.
func (r *retrieval) readBeside(place string) ([]byte, error) {
	root, err := os.OpenRoot(filepath.Dir(r.file.path))
	if err != nil {
		return nil, err
	}
	defer root.Close()
	name, err := filepath.Rel(root.Name(), place)
	if err != nil {
		return nil, err
	}
	info, err := root.Lstat(name)
	if err != nil || !info.Mode().IsRegular() {
		return nil, fs.ErrNotExist
	}
	return readStart(root.Open, name, r.MaxBytes+1)
}
