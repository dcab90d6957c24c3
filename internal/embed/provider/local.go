package provider

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/skein/skein/internal/base/parallel"
	"github.com/skein/skein/internal/embed/embedder"
	"github.com/skein/skein/internal/embed/encoder"
	"github.com/skein/skein/internal/embed/huggingface"
)

// local embeds in process.
type local struct {
	identity string
	prefixes prefixes
	encoder  *encoder.Encoder
}

func openLocal(ctx context.Context, opts Options) (embedder.Embedder, error) {
	name, dir, err := locate(ctx, opts)
	if err != nil {
		return nil, fmt.Errorf("model %s: %w", opts.Model, err)
	}
	l, err := load(name, dir, opts.prefixes())
	if err != nil {
		return nil, fmt.Errorf("model %s: %w", opts.Model, withFix(err, repairAdvice(name, dir)))
	}
	return l, nil
}

func load(name, dir string, set prefixes) (*local, error) {
	sums, err := checksums(dir)
	if err != nil {
		return nil, err
	}
	packed, _ := huggingface.CachePath("packed", sums[encoder.WeightsFile]) // empty for a user without a cache
	enc, err := encoder.Load(dir, packed)
	if err != nil {
		return nil, err
	}
	p := prefixesFor(name, sums, set)
	return &local{identity: identify(name, sums, p), prefixes: p, encoder: enc}, nil
}

// repairAdvice says how to repair a model whose files are missing or damaged.
func repairAdvice(name, dir string) string {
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
	return l.embed(ctx, l.prefixes.passage, texts)
}

func (l *local) EmbedQuestion(ctx context.Context, question string) ([]float32, error) {
	return only(l.embed(ctx, l.prefixes.question, []string{question}))
}

func (l *local) EmbedWords(ctx context.Context, words []string) ([][]float32, error) {
	return l.embed(ctx, l.prefixes.question, words)
}

func (l *local) Knows(word string) bool { return l.encoder.IsOneToken(word) }

func (l *local) embed(ctx context.Context, prefix string, texts []string) ([][]float32, error) {
	vectors := make([][]float32, len(texts))
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(parallel.Cores(ctx))
	for i, text := range texts {
		if running.Err() != nil {
			break
		}
		group.Go(func() (err error) {
			vectors[i], err = l.encoder.Encode(prefix + text)
			if err != nil {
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
