package embedder

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/skein/skein/internal/encoder"
	"github.com/skein/skein/internal/pace"
)

// local embeds in process.
type local struct {
	identity string
	encoder  *encoder.Encoder
}

func openLocal(ctx context.Context, opts Options) (Embedder, error) {
	name, dir, err := locate(ctx, opts)
	if err != nil {
		return nil, fmt.Errorf("model %s: %w", opts.Model, err)
	}
	enc, err := encoder.Load(dir)
	if err != nil {
		return nil, fmt.Errorf("model %s: %w", opts.Model, withFix(err, repair(name, dir)))
	}
	identity, err := identify(name, dir)
	if err != nil {
		return nil, fmt.Errorf("model %s: %w", opts.Model, withFix(err, repair(name, dir)))
	}
	return &local{identity: identity, encoder: enc}, nil
}

// repair says how to mend a model whose files are missing or damaged.
func repair(name, dir string) string {
	if name == folderName {
		return "download the whole model into that folder"
	}
	return fmt.Sprintf("delete %s to fetch it again", dir)
}

// withFix adds fix to an error from the encoder, unless only another model helps.
func withFix(err error, fix string) error {
	if errors.Is(err, errors.ErrUnsupported) {
		fix = "choose another model, or serve this one and set the embedding URL"
	}
	return fmt.Errorf("%w; %s", err, fix)
}

func (l *local) Model() string { return l.identity }

func (l *local) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	vectors := make([][]float32, len(texts))
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(pace.Cores(ctx))
	for i, text := range texts {
		if running.Err() != nil {
			break
		}
		group.Go(func() (err error) {
			if vectors[i], err = l.encoder.Encode(text); err != nil {
				return err
			}
			return normalize(vectors[i])
		})
	}
	if err := group.Wait(); err != nil {
		return nil, fmt.Errorf("model %s: %w; its files are damaged, so download it again", l.identity, err)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return vectors, nil
}
