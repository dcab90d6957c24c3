// Package huggingface keeps models from Hugging Face in the user's cache.
package huggingface

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"syscall"
	"time"

	"github.com/gofrs/flock"
)

const (
	lockPoll = 50 * time.Millisecond
	// failedSuffix names the file beside a model's folder that is written when its download fails.
	failedSuffix = ".failed"
)

var idPattern = regexp.MustCompile(`^\w[\w.-]*/\w[\w.-]*$`)

// IsID reports whether s has the form of a hub id, "owner/name".
func IsID(s string) bool { return idPattern.MatchString(s) }

// A Model says what to fetch.
type Model struct {
	ID string
	// Revision is a commit or a branch. A branch is fetched once and never updated.
	Revision string
	// Settings are the small files, which come first.
	Settings []File
	// Check, if not nil, gets a folder with the settings, and may refuse the model
	// before its weights are fetched.
	Check   func(dir string) error
	Weights File
}

// A File is one file of a model.
type File struct {
	// Name is its path within the model, with slashes.
	Name string
	// SHA256, if not empty, is the checksum that it must have, in hex.
	SHA256 string
	// Optional says that the model need not have it.
	Optional bool
}

// Fetch returns the folder of m in the user's cache. If it is not there yet,
// Fetch downloads it from HF_ENDPOINT or else huggingface.co, and tells
// progress, unless nil, how many bytes of the weights have come, out of a total
// that is -1 if unknown.
//
// The folder appears whole or not at all. Of several processes that want it,
// one downloads and the others wait.
func Fetch(ctx context.Context, m Model, progress func(done, total int64)) (string, error) {
	if !IsID(m.ID) {
		return "", errors.New("not a hub id; write it as owner/name")
	}
	dir, err := CachePath("models", m.ID, m.Revision)
	if err != nil {
		return "", cacheError(err)
	}
	if exists(dir) {
		return dir, nil
	}

	unlock, err := lock(ctx, dir+".lock")
	if err != nil {
		return "", err
	}
	defer unlock()
	if exists(dir) {
		return dir, nil
	}
	if err := m.install(ctx, dir, progress); err != nil {
		if ctx.Err() == nil {
			_ = os.WriteFile(dir+failedSuffix, []byte(time.Now().String()), 0o644) // Without the note, others only try sooner.
		}
		return "", err
	}
	return dir, nil
}

// LastFailure returns when a download of m last failed, or the zero time.
func LastFailure(m Model) time.Time {
	dir, err := CachePath("models", m.ID, m.Revision)
	if err != nil {
		return time.Time{}
	}
	info, err := os.Stat(dir + failedSuffix)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// IsCached reports whether [Fetch] would return at once.
func IsCached(m Model) bool {
	dir, err := CachePath("models", m.ID, m.Revision)
	return err == nil && exists(dir)
}

// install fills a folder beside dir, and renames it. The caller holds the lock.
func (m Model) install(ctx context.Context, dir string, progress func(done, total int64)) error {
	partial := dir + ".partial"
	if err := os.RemoveAll(partial); err != nil { // left by a process that was killed
		return cacheError(err)
	}
	defer os.RemoveAll(partial)

	for _, file := range m.Settings {
		if err := m.download(ctx, file, partial, nil); err != nil {
			return err
		}
	}
	if m.Check != nil {
		if err := m.Check(partial); err != nil {
			return err
		}
	}
	if err := m.download(ctx, m.Weights, partial, progress); err != nil {
		return err
	}
	return cacheError(os.Rename(partial, dir))
}

// lock waits for a lock that the system releases if the process dies.
func lock(ctx context.Context, path string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, cacheError(err)
	}
	file := flock.New(path)
	if _, err := file.TryLockContext(ctx, lockPoll); err != nil {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		return nil, cacheError(err)
	}
	return func() { file.Close() }, nil
}

// CachePath returns a path within Skein's part of the user's cache.
func CachePath(elements ...string) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	return filepath.Join(cache, "skein", filepath.Join(elements...)), nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// cacheError adds the fix to an error from the cache's file system, if any.
func cacheError(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		return fmt.Errorf("%w; free some space, name a model folder, or import with --no-embed", err)
	default:
		return fmt.Errorf("%w; make the user's cache folder writable, name a model folder, or import with --no-embed", err)
	}
}
