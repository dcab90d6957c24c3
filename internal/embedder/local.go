package embedder

import (
	"context"
	"fmt"
)

func openLocal(_ context.Context, opts Options) (Embedder, error) {
	return nil, fmt.Errorf("model %s: this build has no encoder; set an embedding URL or use --no-embed", opts.Model)
}
