// Package provider opens an [embedder.Embedder]: a model that runs in process, or an
// OpenAI-compatible server.
package provider

import (
	"cmp"
	"context"
	"errors"
	"math"

	"github.com/skein/skein/internal/embed/embedder"
)

// Options choose an Embedder. The zero value is the default model, in process.
type Options struct {
	// Model is a hub id or a folder or, with URL, the server's name for a model.
	// Empty means the default.
	Model string
	// ThreadModel is the same for the vectors of whole threads. See [Options.ForThreads].
	ThreadModel string
	// URL is the base of an OpenAI-compatible API. Empty means in process.
	URL string
	// APIKey is sent to URL as a bearer token.
	APIKey string
	// QuestionPrefix and PassagePrefix go before each text of their kind. If either is set,
	// they replace those that Skein knows the model to expect.
	QuestionPrefix, PassagePrefix string
	// Progress, if not nil, follows the download of a model's weights, in bytes.
	// The total is -1 if the hub does not give it.
	Progress func(done, total int64)
}

// Open returns the Embedder that opts describe. It downloads a hub model that
// is not yet in the user's cache, but does not contact a server at opts.URL.
func Open(ctx context.Context, opts Options) (embedder.Embedder, error) {
	opts.Model = cmp.Or(opts.Model, defaultModel)
	if opts.URL != "" {
		return openRemote(opts)
	}
	return openLocal(ctx, opts)
}

// only returns the vector of a request for one text.
func only(vectors [][]float32, err error) ([]float32, error) {
	if err != nil {
		return nil, err
	}
	return vectors[0], nil
}

// normalize scales v to unit length.
func normalize(v []float32) error {
	var squares float64
	for _, x := range v {
		squares += float64(x) * float64(x)
	}
	length := math.Sqrt(squares)
	if length == 0 || math.IsNaN(length) || math.IsInf(length, 0) {
		return errors.New("a vector is zero or not finite")
	}
	for i, x := range v {
		v[i] = float32(float64(x) / length)
	}
	return nil
}
