package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/embed/backlog"
	"github.com/skein/skein/internal/embed/embedder"
	"github.com/skein/skein/internal/embed/provider"
	"github.com/skein/skein/internal/ops/config"
	"github.com/skein/skein/internal/store"
)

var errNotFetched = errors.New("it is not fetched yet, and the hub has it; the first import, sync or search fetches it")

func checkModel(ctx context.Context, settings config.Embedding, handle *store.Handle) []Finding {
	var current model.Embedding
	findings := run(ctx, Finding{Check: "model"}, func(ctx context.Context) outcome {
		var err error
		current, err = tryModel(ctx, settings)
		if errors.Is(err, errNotFetched) {
			return outcome{warnings: []string{err.Error()}}
		}
		if err != nil {
			return outcome{err: err}
		}
		return outcome{found: fmt.Sprintf("%s, with %d values", current.Model, current.Dimensions)}
	})
	if current.Model == "" {
		return findings
	}
	ofThreads := current.Model
	if _, isAnother := settings.Options("", nil).ForThreads(); isAnother {
		findings = append(findings, run(ctx, Finding{Check: "thread model"}, func(ctx context.Context) (found outcome) {
			ofThreads, found = tryThreadModel(ctx, settings)
			return found
		})...)
	}
	if handle == nil {
		return findings
	}
	vectors := run(ctx, Finding{Check: "vectors"}, func(ctx context.Context) outcome {
		return checkVectors(ctx, handle, current, ofThreads)
	})
	return append(findings, vectors...)
}

// tryThreadModel returns the model's name, if it opens. Searches work without it, so a fault is only a warning.
func tryThreadModel(ctx context.Context, settings config.Embedding) (name string, _ outcome) {
	key, err := settings.APIKey()
	if err != nil {
		return "", outcome{err: err}
	}
	options, _ := settings.Options(key, nil).ForThreads()
	if options.NeedsDownload() {
		return "", outcome{found: options.Model + " is not fetched yet; `skein embed` or the daemon fetches it once there is mail"}
	}
	e, err := provider.Open(ctx, options)
	if err != nil {
		return "", outcome{warnings: []string{err.Error()}}
	}
	return e.Model(), outcome{found: e.Model()}
}

// tryModel embeds one word. If the model must be downloaded first, it stops
// at the first bytes, which show that the download would work.
func tryModel(ctx context.Context, settings config.Embedding) (none model.Embedding, _ error) {
	key, err := settings.APIKey()
	if err != nil {
		return none, err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	stopDownload := func(int64, int64) { stop(errNotFetched) }
	e, err := provider.Open(ctx, settings.Options(key, stopDownload))
	if err := cmp.Or(context.Cause(ctx), err); err != nil {
		return none, err
	}
	vector, err := e.EmbedQuestion(embedder.Required(ctx), "skein")
	if err != nil {
		return none, err
	}
	return model.Embedding{Model: e.Model(), Dimensions: len(vector)}, nil
}

// checkVectors looks at every collection, since a daemon has one model for them all.
func checkVectors(ctx context.Context, handle *store.Handle, current model.Embedding, threadModel string) outcome {
	names, err := handle.Collections(ctx)
	if err != nil {
		return outcome{err: err}
	}
	var (
		mismatches []error
		warnings   []string
		pending    int
	)
	for _, name := range names {
		state, ofThreads, err := stateOf(ctx, handle, name)
		if err != nil {
			return outcome{err: err}
		}
		pending += state.Pending
		if err := compare(state.Embedding, current); err != nil {
			mismatches = append(mismatches, fmt.Errorf("%s: %w", name, err))
		} else if threadModel != "" && ofThreads.Model != "" && ofThreads.Model != threadModel {
			const warning = "%s: its threads' vectors are from the model %s; go back to that thread_model, or run `skein embed --reset`"
			warnings = append(warnings, fmt.Sprintf(warning, name, ofThreads.Model))
		}
	}
	if len(mismatches) > 1 {
		err = fmt.Errorf("%d collections do not match, first %w", len(mismatches), mismatches[0])
	} else {
		err = errors.Join(mismatches...)
	}
	found := fmt.Sprintf("none is from another model; chunks still to embed: %d", pending)
	return outcome{found: found, warnings: warnings, err: err}
}

func stateOf(ctx context.Context, handle *store.Handle, name string) (state store.State, ofThreads model.Derivation, _ error) {
	c, err := handle.Collection(name)
	if err != nil {
		return state, ofThreads, err
	}
	state, err = c.State(ctx)
	if err != nil {
		return state, ofThreads, err
	}
	ofThreads, err = store.Get[model.Derivation](ctx, c, model.DerivationRecord, model.OfThreads)
	return state, ofThreads, err
}

func compare(have, current model.Embedding) error {
	if have.Model == current.Model && have.Dimensions != current.Dimensions {
		return fmt.Errorf("its vectors have %d values, and the model of that name now gives %d; serve the earlier model, or run `skein embed --reset`",
			have.Dimensions, current.Dimensions)
	}
	if backlog.CheckModel(have, current.Model) != nil {
		return fmt.Errorf("its vectors are from the model %s; go back to that model, or have `skein serve` or `skein embed --reset` embed it again with this one", have.Model)
	}
	return nil
}
