package huggingface

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/skein/skein/internal/base/httpclient"
)

const (
	defaultEndpoint = "https://huggingface.co"
	// A mirror may be silent while it fetches a file for the first time.
	maxSilence = 5 * time.Minute
)

var errSilent = fmt.Errorf("no data for %v", maxSilence)

// client has no timeout, because a large file may take long. A download ends after maxSilence instead.
var client = httpclient.New(0)

// download saves one of m's files under dir.
func (m Model) download(ctx context.Context, file File, dir string, progress func(done, total int64)) error {
	hub, err := endpoint()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(maxSilence, func() { cancel(errSilent) })
	defer watchdog.Stop()

	resp, err := client.Open(ctx, httpclient.Request{URL: hub.JoinPath(m.ID, "resolve", m.Revision, file.Name).String()})
	switch status := httpclient.Status(err); {
	case status == http.StatusNotFound && file.Optional:
		return nil
	case status != 0:
		return statusError(hub, file, status)
	case err != nil:
		return networkError(ctx, hub, err)
	}
	defer resp.Body.Close()

	sum := sha256.New()
	total := resp.ContentLength
	counted := &counter{report: func(done int64) {
		watchdog.Reset(maxSilence)
		if progress != nil {
			progress(done, total)
		}
	}}
	err = save(filepath.Join(dir, file.Name), io.TeeReader(resp.Body, io.MultiWriter(sum, counted)))
	if _, onDisk := errors.AsType[*fs.PathError](err); onDisk {
		return cacheError(err)
	}
	if err != nil {
		return networkError(ctx, hub, err)
	}
	if file.SHA256 != "" && file.SHA256 != hex.EncodeToString(sum.Sum(nil)) {
		return fmt.Errorf("%s from %s has the wrong SHA-256; try again, check HF_ENDPOINT, or name a model folder", file.Name, hub.Host)
	}
	return nil
}

func endpoint() (*url.URL, error) {
	hub, err := url.Parse(cmp.Or(os.Getenv("HF_ENDPOINT"), defaultEndpoint))
	if err != nil || hub.Host == "" {
		return nil, fmt.Errorf("HF_ENDPOINT is not a URL; write it as in %s", defaultEndpoint)
	}
	return hub, nil
}

// save writes a file and syncs it, so that a crash after its folder is renamed cannot leave it incomplete.
func save(path string, content io.Reader) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return cmp.Or(err, file.Sync(), file.Close())
}

// A counter reports how many bytes have been written to it.
type counter struct {
	done   int64
	report func(done int64)
}

func (c *counter) Write(p []byte) (int, error) {
	c.done += int64(len(p))
	c.report(c.done)
	return len(p), nil
}

func networkError(ctx context.Context, hub *url.URL, err error) error {
	if errors.Is(context.Cause(ctx), errSilent) {
		err = errSilent
	} else if ctx.Err() != nil {
		return ctx.Err()
	}
	return fmt.Errorf("download from %s: %w; check the network, name a model folder, or import with --no-embed", hub.Host, err)
}

func statusError(hub *url.URL, file File, status int) error {
	fix := "try again later, name a model folder, or import with --no-embed"
	switch status {
	case http.StatusNotFound, http.StatusUnauthorized, http.StatusForbidden:
		// The hub does not tell a private model from one that does not exist.
		fix = "check the model's id, or name a model folder"
	}
	return fmt.Errorf("%s answers HTTP %d for %s; %s", hub.Host, status, file.Name, fix)
}
