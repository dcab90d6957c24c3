// Package embedder is the contract of a model that turns texts into vectors. Package
// provider has the implementations, so code that only uses a model does not link them.
package embedder

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// An Embedder makes the vectors of one model.
type Embedder interface {
	// Model identifies the model, so that vectors of different models are never mixed. For a model
	// that runs in this process it is a name and a digest of the model's files, and it is the same
	// whether the default model was downloaded or read from a folder. For a server it is the model's name.
	Model() string
	// Embed returns one unit-length, finite, non-zero vector per text, in order.
	// It is safe for concurrent use, and honours ctx between texts. A [RefusedError]
	// comes with the vectors of the other texts.
	Embed(ctx context.Context, texts []string) ([][]float32, error)
	// EmbedQuestion returns the vector with which to search those from Embed. Some models read
	// a question differently from a passage. A server gets one attempt, which may take as long as
	// [Patience], unless ctx is from [Required].
	EmbedQuestion(ctx context.Context, question string) ([]float32, error)
}

// A WordEmbedder is a model that is cheap enough to ask for each word of a collection and of a
// question. Only one that runs in this process is.
type WordEmbedder interface {
	// EmbedWords is like Embed, for vectors that are compared with each other.
	EmbedWords(ctx context.Context, words []string) ([][]float32, error)
	// Knows reports whether a word is in the model's own dictionary, and so is no typo.
	Knows(word string) bool
}

// An Opener returns a model, which it may have to load or download first.
type Opener = func(context.Context) (Embedder, error)

// ErrNotDownloaded is an [Opener]'s error for a model that it fetches only if the context is from [Required].
var ErrNotDownloaded = errors.New("the model is not downloaded yet")

// Patience is how long to wait for an embedding server if the caller can do without the vector.
const Patience = 3 * time.Second

type requiredKey struct{}

// Required returns a context that says that the caller cannot do without the vector, as in a
// semantic search. A slow or busy server then gets more time.
func Required(ctx context.Context) context.Context {
	return context.WithValue(ctx, requiredKey{}, true)
}

// IsRequired reports whether ctx is from [Required].
func IsRequired(ctx context.Context) bool { return ctx.Value(requiredKey{}) != nil }

// A RefusedError means that a working server would not embed some of the texts. Embed returns it
// together with the other texts' vectors, and with nil in the place of each refused one.
type RefusedError struct {
	// Causes are keyed by the text's index. They include nothing that the server wrote, since
	// that may quote the text.
	Causes map[int]string
	// Dimensions is the length of the model's vectors, even if it made none of these texts.
	Dimensions int
}

func (e *RefusedError) Error() string {
	return fmt.Sprintf("the embedding server refused %d of the texts", len(e.Causes))
}
