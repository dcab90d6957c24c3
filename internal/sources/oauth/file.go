package oauth

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/skein/skein/connectors"
)

const lockPoll = 20 * time.Millisecond

// A tokenFile is the path of a saved grant. Reading it takes no lock, since it is
// only ever replaced whole.
type tokenFile string

func (f tokenFile) read() (grant, error) {
	content, err := os.ReadFile(string(f))
	if errors.Is(err, fs.ErrNotExist) {
		return grant{}, connectors.Permanent(errors.New("not signed in; " + runLogin))
	}
	if err != nil {
		return grant{}, fileError(err)
	}
	var g grant
	if err := json.Unmarshal(content, &g); err != nil || g.RefreshToken == "" {
		return grant{}, connectors.Permanent(fmt.Errorf("%s is damaged; %s", f, runLogin))
	}
	return g, nil
}

// locked runs do while it keeps other goroutines and processes from writing.
func (f tokenFile) locked(ctx context.Context, do func() error) error {
	if err := os.MkdirAll(filepath.Dir(string(f)), 0o700); err != nil {
		return fileError(err)
	}
	lock := flock.New(string(f) + ".lock")
	defer lock.Close()
	_, err := lock.TryLockContext(ctx, lockPoll)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil {
		return fileError(err)
	}
	return do()
}

func (f tokenFile) write(g grant) error {
	next, err := os.CreateTemp(filepath.Dir(string(f)), "*.tmp") // mode 0600
	if err != nil {
		return fileError(err)
	}
	defer os.Remove(next.Name())
	if err := cmp.Or(json.NewEncoder(next).Encode(g), next.Sync(), next.Close()); err != nil {
		return fileError(err)
	}
	return fileError(os.Rename(next.Name(), string(f)))
}

func fileError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("token file: %w; set oauth.token_file to a place that this user can read and write", err)
}
