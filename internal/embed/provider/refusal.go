package provider

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/cenkalti/backoff/v4"
)

const (
	// probeText is one that any working server takes.
	probeText = "hello"
	// refusalTries keeps a passing fault from being blamed on a text.
	refusalTries = 3
)

// suspectStatuses are what servers answer for a text that they cannot take. Some answer
// 500 for one that is too long, or that their model makes no numbers of.
var suspectStatuses = []int{
	http.StatusBadRequest, http.StatusForbidden, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity, http.StatusInternalServerError,
}

// A suspectError is a failure that one text of the request may have caused.
type suspectError struct {
	error
	cause string
}

func (e suspectError) Unwrap() error { return e.error }

// A refusal is a suspect failure of a server that has just embedded the probe.
type refusal struct {
	cause       string
	probeVector []float32
}

func (r *refusal) Error() string { return r.cause }

// embedBatch halves a batch that is refused until it has found the texts to blame. It
// adds those to refused, where texts[0] has the index first. The probe's vector holds
// their places, so that the caller learns the model's dimensions.
func (r *remote) embedBatch(ctx context.Context, texts []string, first int, refused map[int]string) ([][]float32, error) {
	for try := 1; ; try++ {
		vectors, err := retry(ctx, r.timer, func() ([][]float32, error) { return r.requestOrProbe(ctx, texts) })
		refusal, isRefusal := errors.AsType[*refusal](err)
		switch {
		case !isRefusal:
			return vectors, err
		case len(texts) > 1:
			return r.embedHalves(ctx, texts, first, refused)
		case try == refusalTries:
			refused[first] = refusal.cause
			return [][]float32{refusal.probeVector}, nil
		}
	}
}

func (r *remote) embedHalves(ctx context.Context, texts []string, first int, refused map[int]string) ([][]float32, error) {
	middle := len(texts) / 2
	front, err := r.embedBatch(ctx, texts[:middle], first, refused)
	if err != nil {
		return nil, err
	}
	back, err := r.embedBatch(ctx, texts[middle:], first+middle, refused)
	if err != nil {
		return nil, err
	}
	return slices.Concat(front, back), nil
}

// requestOrProbe tells a refusal from a fault of the server's or the config's, which
// may have the same status, by whether the server takes another text.
func (r *remote) requestOrProbe(ctx context.Context, texts []string) ([][]float32, error) {
	vectors, err := r.request(ctx, texts)
	suspect, isSuspect := errors.AsType[suspectError](err)
	if !isSuspect {
		return vectors, err
	}
	probe, probeErr := only(r.request(ctx, []string{probeText}))
	if probeErr != nil {
		return nil, err
	}
	return nil, backoff.Permanent(&refusal{cause: suspect.cause, probeVector: probe})
}
