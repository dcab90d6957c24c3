package files

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skein/skein/connectors"
)

// ownStreamSize is the size from which a mailbox in a folder gets a cursor of
// its own, and so can be resumed.
const ownStreamSize = 1 << 20

var errSpecialFile = errors.New("a pipe, socket or device; to read it, name it directly")

// addFolder plans a folder and all below it. It follows links, and visits each
// folder once.
func (p *plan) addFolder(ctx context.Context, dir string) error {
	resolved, err := filepath.EvalSymlinks(dir)
	if err != nil || p.seen[resolved] {
		return err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	p.seen[resolved] = true
	p.addSlack(dir)
	leave := p.enterFolder(ctx, dir, slices.Clone(entries))
	defer leave()
	s := &folderStream{name: folderStreamName(dir)}
	p.streams = append(p.streams, s)
	if p.watched {
		p.folders[printable(dir)] = newFolder(dir, entries)
		s.listings = []connectors.Listing{{Place: printable(dir)}}
	}
	if isMaildir(dir, entries) {
		entries = slices.DeleteFunc(entries, isMaildirPart)
		p.addMaildir(ctx, s, dir, maildirLabel(dir, entries))
	}
	for _, entry := range entries {
		if p.watched && isTemporary(entry) {
			continue
		}
		p.addEntry(ctx, s, filepath.Join(dir, entry.Name()), "")
		if p.watched && s.listings != nil {
			s.listings[0].ProviderIDs = append(s.listings[0].ProviderIDs, printable(entry.Name()))
		}
	}
	return nil
}

func folderStreamName(dir string) string { return dir + string(filepath.Separator) }

// addEntry plans one entry of the folder that s reads.
func (p *plan) addEntry(ctx context.Context, s *folderStream, path, maildir string) {
	if ctx.Err() != nil || p.taken[path] || belongsToChat(path, p.hasChat) {
		return
	}
	info, err := os.Stat(path)
	switch {
	case err != nil:
	case info.Mode().IsRegular():
		f := p.newFile(path, info)
		f.maildir = maildir
		p.addFile(ctx, s, f)
	case !info.IsDir():
		err = errSpecialFile
	case !isSidecarFolder(path):
		err = p.addFolder(ctx, path)
	}
	if err != nil && !isSidecar(path) {
		// The error is not marked for a retry, since every walk tries the entry again.
		s.files = append(s.files, file{path: path, err: errors.New(cause(err)), settings: p.settings})
	}
}

func (p *plan) addFile(ctx context.Context, s *folderStream, f file) {
	p.bytes += f.size
	p.survey.addFile(f)
	if f.size >= ownStreamSize && f.maildir == "" && f.capacity(ctx) >= manyMessages {
		p.streams = append(p.streams, fileStream{f})
		s.large = append(s.large, f)
	} else {
		s.files = append(s.files, f)
	}
}

// addMaildir plans a Maildir's messages, and lists them if it could see them all.
func (p *plan) addMaildir(ctx context.Context, s *folderStream, dir, label string) {
	listing := connectors.Listing{Place: printable(dir)}
	complete := true
	// Mail moves from new to cur, so in this order a move hides nothing.
	for _, part := range []string{filepath.Join(dir, "new"), filepath.Join(dir, "cur")} {
		entries, err := os.ReadDir(part)
		if err != nil && !isAbsent(part) {
			s.files = append(s.files, file{path: part, err: errors.New(cause(err)), settings: p.settings})
			complete = false
		}
		for _, entry := range entries {
			p.addEntry(ctx, s, filepath.Join(part, entry.Name()), label)
			unique, _ := cutFlags(entry.Name())
			listing.ProviderIDs = append(listing.ProviderIDs, unique)
		}
	}
	s.listings = nil
	if complete {
		s.listings = []connectors.Listing{listing}
	}
}

// isAbsent is false for a broken link, which may lead to a disk that is not mounted.
func isAbsent(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}

// maildirLabel returns a Maildir's label. The top of a Maildir++ tree is the inbox, whatever its name.
func maildirLabel(dir string, entries []fs.DirEntry) string {
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		if _, err := os.Stat(filepath.Join(dir, entry.Name(), "cur")); err == nil {
			return labelInbox
		}
	}
	return folderLabel(dir)
}

// isMaildir allows for copies that have lost their empty folders, but does not
// take every folder called "new" for a Maildir's.
func isMaildir(dir string, entries []fs.DirEntry) bool {
	var parts []string
	for _, entry := range entries {
		if isMaildirPart(entry) {
			parts = append(parts, entry.Name())
		}
	}
	if slices.Contains(parts, "cur") && len(parts) > 1 {
		return true
	}
	return slices.ContainsFunc(parts, func(part string) bool {
		inside, _ := os.ReadDir(filepath.Join(dir, part)) // the walk reports an error
		return slices.ContainsFunc(inside, func(e fs.DirEntry) bool { return isMaildirName(e.Name()) })
	})
}

func isMaildirPart(entry fs.DirEntry) bool {
	name := entry.Name()
	return !entry.Type().IsRegular() && (name == "cur" || name == "new" || name == "tmp")
}
