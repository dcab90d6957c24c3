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

// debounce is how long changes are collected before they are reported.
const debounce = 50 * time.Millisecond

// Wait implements [connectors.Waiter]. It cannot see what other machines write to
// a network disk; the schedule finds that.
func (w *watched) Wait(ctx context.Context, notify func(part connectors.Stream)) error {
	// A watch covers one folder and does not follow a move, so all watches are set
	// again whenever a folder appears or disappears.
	for {
		if err := w.listen(ctx, notify); err != nil {
			return explainLimit(err)
		}
	}
}

// listen returns nil when its watches are out of date.
func (w *watched) listen(ctx context.Context, notify func(connectors.Stream)) error {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return err
	}
	defer watcher.Close()
	l := listener{Watcher: watcher, watching: map[string]bool{}, folders: map[string][]string{}, entries: map[string][]string{}}
	for _, path := range w.paths {
		if err := l.add(path); err != nil {
			return err
		}
	}
	notify(connectors.Stream{})
	return l.relay(ctx, notify)
}

// A listener maps file system events to the source's paths. Its keys have their symbolic
// links resolved, since the system keeps one watch for a folder however it is reached.
type listener struct {
	*fsnotify.Watcher
	watching map[string]bool
	folders  map[string][]string // by folder, the paths that a change to any entry in it concerns
	entries  map[string][]string // by entry, the paths that are that entry, or will lie below it once it exists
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

// addEntry watches the folder that an entry is in, so that it also sees the entry appear or be replaced.
func (l listener) addEntry(entry, path string) error {
	parent := filepath.Dir(entry)
	if _, err := os.Stat(parent); err != nil && parent != entry {
		if err := l.addEntry(parent, path); err != nil {
			return err
		}
	}
	dir, err := filepath.EvalSymlinks(parent)
	if err != nil {
		return ignoreUnreachable(err)
	}
	entry = filepath.Join(dir, filepath.Base(entry))
	l.entries[entry] = append(l.entries[entry], path)
	return ignoreUnreachable(l.watch(dir))
}

// addFolder watches a folder before it lists it, so that no new subfolder is missed.
func (l listener) addFolder(dir, path string) error {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil || !isFolder(dir) || slices.Contains(l.folders[dir], path) {
		return nil //nolint:nilerr // The sync reports a broken link.
	}
	l.folders[dir] = append(l.folders[dir], path)
	if err := l.watch(dir); err != nil {
		return ignoreUnreachable(err)
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if below := filepath.Join(dir, entry.Name()); !entry.Type().IsRegular() && !isSidecarFolder(below) {
			if err := l.addFolder(below, path); err != nil {
				return err
			}
		}
	}
	return ignoreUnreachable(err)
}

// relay reports each burst of events. It returns nil after a burst that adds or removes a folder.
func (l listener) relay(ctx context.Context, notify func(connectors.Stream)) error {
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
			paths, foldersChanged := l.concerns(event)
			for _, path := range paths {
				changed[path] = true
			}
			outdated = outdated || foldersChanged
			if due == nil && (outdated || len(paths) > 0) {
				due = time.After(debounce)
			}
		case <-due:
			if outdated {
				return nil
			}
			for path := range changed {
				notify(partOf(path))
			}
			changed = map[string]bool{}
			due = nil
		}
	}
}

// concerns returns the paths that an event may have changed, and whether the watches must be set again.
func (l listener) concerns(event fsnotify.Event) (paths []string, foldersChanged bool) {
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

// ignoreUnreachable drops the errors that a sync of the same path will report.
func ignoreUnreachable(err error) error {
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.ENOTDIR) {
		return nil
	}
	return err
}

// explainLimit rewords inotify's errors, whose own texts, such as "no space left on device", mislead.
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
