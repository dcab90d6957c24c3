package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/skein/skein/connectors"
)

// burst is how long changes are gathered before they are told.
const burst = 50 * time.Millisecond

// Wait implements [connectors.Waiter]. It cannot see what other machines write to
// a network disk; the schedule finds that.
func (w *watched) Wait(ctx context.Context, news func(part connectors.Stream)) error {
	// Watches are on single folders and do not follow a move, so they are all set
	// anew whenever a folder comes or goes.
	for {
		if err := w.listen(ctx, news); err != nil {
			return explainLimit(err)
		}
	}
}

// listen returns nil when its watches are out of date.
func (w *watched) listen(ctx context.Context, news func(connectors.Stream)) error {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return err
	}
	defer watcher.Close()
	l := listener{watcher, map[string]bool{}, map[string][]string{}, map[string][]string{}}
	for _, path := range w.paths {
		if err := l.add(path); err != nil {
			return err
		}
	}
	news(connectors.Stream{})
	return l.relay(ctx, news)
}

// A listener knows which watched paths an event concerns. Its keys are free of
// links, since the system has one watch for a folder however it is reached.
type listener struct {
	*fsnotify.Watcher
	watching map[string]bool
	folders  map[string][]string // all of whose entries matter
	entries  map[string][]string // the paths themselves, and what is missing above them
}

func (l listener) add(path string) error {
	if path == "" {
		return nil
	}
	if err := l.addEntry(path, path); err != nil {
		return err
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		if err := l.addEntry(target, path); err != nil {
			return err
		}
	}
	return l.addFolder(path, path)
}

// addEntry watches an entry from its folder, which also sees it appear or be replaced.
func (l listener) addEntry(entry, path string) error {
	parent := filepath.Dir(entry)
	if _, err := os.Stat(parent); err != nil && parent != entry {
		if err := l.addEntry(parent, path); err != nil {
			return err
		}
	}
	dir, err := filepath.EvalSymlinks(parent)
	if err == nil {
		entry = filepath.Join(dir, filepath.Base(entry))
		l.entries[entry] = append(l.entries[entry], path)
		err = l.watch(dir)
	}
	return unlessOutOfReach(err)
}

// addFolder watches a folder before it lists it, so that no new subfolder is missed.
func (l listener) addFolder(dir, path string) error {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil || !isFolder(dir) || slices.Contains(l.folders[dir], path) {
		return nil //nolint:nilerr // The sync reports a broken link.
	}
	l.folders[dir] = append(l.folders[dir], path)
	if err := l.watch(dir); err != nil {
		return unlessOutOfReach(err)
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if below := filepath.Join(dir, entry.Name()); !entry.Type().IsRegular() && !isSidecarFolder(below) {
			if err := l.addFolder(below, path); err != nil {
				return err
			}
		}
	}
	return unlessOutOfReach(err)
}

// relay tells of each burst of events, until one changes the folders.
func (l listener) relay(ctx context.Context, news func(connectors.Stream)) error {
	var (
		changed  = map[string]bool{}
		outdated bool
		due      <-chan time.Time
	)
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case err := <-l.Errors:
			if errors.Is(err, fsnotify.ErrEventOverflow) {
				return nil
			}
			return err
		case event := <-l.Events:
			paths, reshaped := l.concerns(event)
			for _, path := range paths {
				changed[path] = true
			}
			outdated = outdated || reshaped
			if due == nil && (outdated || len(paths) > 0) {
				due = time.After(burst)
			}
		case <-due:
			if outdated {
				return nil
			}
			for path := range changed {
				news(partOf(path))
			}
			changed = map[string]bool{}
			due = nil
		}
	}
}

// concerns returns the paths that an event may have changed, and whether it calls
// for other watches.
func (l listener) concerns(event fsnotify.Event) (paths []string, reshaped bool) {
	name := filepath.Clean(event.Name)
	paths = slices.Concat(l.entries[name], l.folders[filepath.Dir(name)])
	switch {
	case event.Has(fsnotify.Create):
		info, err := os.Lstat(name)
		return paths, len(paths) > 0 && err == nil && !info.Mode().IsRegular()
	case event.Has(fsnotify.Remove | fsnotify.Rename):
		return paths, l.watching[name]
	case event.Has(fsnotify.Write):
		return paths, false
	}
	return nil, false // Indexers and backups change attributes all the time.
}

func (l listener) watch(dir string) error {
	l.watching[dir] = true
	return l.Add(dir)
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// unlessOutOfReach drops the errors that a sync of the same path will report.
func unlessOutOfReach(err error) error {
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.ENOTDIR) {
		return nil
	}
	return err
}

// explainLimit rewords the errors that would speak of a full disk or of open files.
func explainLimit(err error) error {
	const format = "watch files: %s; until then only the schedule finds changes"
	switch {
	case errors.Is(err, syscall.ENOSPC):
		return connectors.Permanent(fmt.Errorf(format, "too many folders; raise the sysctl fs.inotify.max_user_watches"))
	case errors.Is(err, syscall.EMFILE):
		return connectors.Permanent(fmt.Errorf(format, "too many are open; raise ulimit -n, or on Linux the sysctl fs.inotify.max_user_instances"))
	}
	return fmt.Errorf("watch files: %w", err)
}
