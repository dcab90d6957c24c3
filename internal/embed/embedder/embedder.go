// Package embedder is the contract of a model that turns texts into vectors. Package
// provider has the implementations, so code that only uses a model does not link them.
package embedder

import (
	"context"
	"fmt"
	"time"
)

// An Embedder makes the vectors of one model.
type Embedder interface {
	// Model identifies what makes the vectors, so that those of different models
	// are never mixed. In process it is a name and a digest of the model's
	// files, and the default model has the same one from the hub as from a
	// folder. For a server it is the model's name.
	Model() string
	// Embed returns one unit-length, finite, non-zero vector per text, in order.
	// It is safe for concurrent use, and honours ctx between texts. A [RefusedError]
	// comes with the vectors of the other texts.
	Embed(ctx context.Context, texts []string) ([][]float32, error)
	// EmbedQuestion returns the vector with which to search those from Embed. Some
	// models read a question differently from a passage. A server gets one attempt and
	// [Patience], unless ctx is from [Required].
	EmbedQuestion(ctx context.Context, question string) ([]float32, error)
}

// Patience is how long work that can do without a vector waits for a server.
const Patience = 3 * time.Second

type requiredKey struct{}

// Required marks the questions under ctx as of no use without a vector, so that a
// slow or busy server gets more time for them.
func Required(ctx context.Context) context.Context {
	return context.WithValue(ctx, requiredKey{}, true)
}

// IsRequired reports whether ctx is from [Required].
func IsRequired(ctx context.Context) bool { return ctx.Value(requiredKey{}) != nil }

// A RefusedError says that a server which works would not embed some texts. It comes
// with the vectors of the other texts, and nil in the place of each refused one.
type RefusedError struct {
	// Causes are keyed by the text's index. They hold nothing that the server wrote,
	// since that may quote the text.
	Causes map[int]string
	// Dimensions is the length of the model's vectors, even if it made none of these texts.
	Dimensions int
}

func (e *RefusedError) Error() string {
	return fmt.Sprintf("the embedding server refused %d of the texts", len(e.Causes))
}
