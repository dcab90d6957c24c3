package daemon

import (
	"context"

	"github.com/skein/skein/internal/followers/extract"
	"github.com/skein/skein/internal/store/lease"
)

// runExtraction draws memories with the language model. If its key cannot be read, the daemon's other work goes on.
func (d *Daemon) runExtraction(ctx context.Context, member *lease.Member) {
	retryForever(ctx, d.Log, "cannot start extraction", func() error {
		extractor, err := extract.New(d.Extraction, d.handle().System())
		if err != nil {
			return err
		}
		d.Log.Info("sending messages to a language model",
			"url", d.Extraction.URL, "model", d.Extraction.Model, "collections", d.Extraction.Collections)
		return extractor.Serve(ctx, member, d.handle(), d.Log)
	})
}
