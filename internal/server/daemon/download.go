package daemon

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/skein/skein/internal/embed/embedder"
	"github.com/skein/skein/internal/sources/runner"
)

// A backgroundModel is downloaded once it is first asked for, while searches and new mail go on without it.
type backgroundModel struct {
	open   embedder.Opener
	wanted chan struct{}
}

func newBackgroundModel(open embedder.Opener) *backgroundModel {
	return &backgroundModel{open: open, wanted: make(chan struct{}, 1)}
}

// get returns the model, or [embedder.ErrNotDownloaded].
func (m *backgroundModel) get(ctx context.Context) (embedder.Embedder, error) {
	e, err := m.open(ctx)
	if errors.Is(err, embedder.ErrNotDownloaded) {
		select {
		case m.wanted <- struct{}{}:
		default:
		}
	}
	return e, err
}

// download fetches the model whenever it is wanted, with a growing pause after each failure, until it has it or ctx ends.
func (m *backgroundModel) download(ctx context.Context, log *slog.Logger) {
	var retry runner.Retry
	for {
		select {
		case <-ctx.Done():
			return
		case <-m.wanted:
		}
		log.Info("fetching the model for threads")
		_, err := m.open(embedder.Required(ctx))
		if err == nil || ctx.Err() != nil {
			return
		}
		pause := retry.After(err)
		log.Warn("cannot fetch the model for threads; searches go on without it", "error", err, "retry_in", pause)
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}
