package provider

import (
	"cmp"
	"context"
	"time"

	"github.com/skein/skein/internal/embed/embedder"
	"github.com/skein/skein/internal/embed/huggingface"
)

// ForThreads returns the options of the model that makes the vectors of whole threads, and whether that is
// another model than o's own. By default it is another only for the default model. Whoever chose a model may
// have mail in another language, or no network.
func (o Options) ForThreads() (_ Options, isAnother bool) {
	own := cmp.Or(o.Model, defaultModel)
	o.Model = cmp.Or(o.ThreadModel, own)
	if o.ThreadModel == "" && o.URL == "" && own == defaultModel {
		o.Model = defaultThreadModel
	}
	if o.Model != own && o.URL == "" { // The prefixes that are set are the other model's.
		o.QuestionPrefix = ""
		o.PassagePrefix = ""
	}
	return o, o.Model != own
}

// NeedsDownload reports whether [Open] would have to fetch the model.
func (o Options) NeedsDownload() bool {
	name := cmp.Or(o.Model, defaultModel)
	return o.URL == "" && !isFolder(name) && huggingface.IsID(name) && !huggingface.IsCached(hubModel(name))
}

// FailedLately reports whether the model is still to be fetched, and the last try was within some hours.
func (o Options) FailedLately() bool {
	const pause = 6 * time.Hour
	return o.NeedsDownload() && time.Since(huggingface.LastFailure(hubModel(cmp.Or(o.Model, defaultModel)))) < pause
}

// OnlyIfCached returns an opener that calls open, unless that would download the model for a caller who can
// do without it. That caller gets [embedder.ErrNotDownloaded] at once, also while another one downloads.
func OnlyIfCached(opts Options, open embedder.Opener) embedder.Opener {
	return func(ctx context.Context) (embedder.Embedder, error) {
		if !embedder.IsRequired(ctx) && opts.NeedsDownload() {
			return nil, embedder.ErrNotDownloaded
		}
		return open(ctx)
	}
}
