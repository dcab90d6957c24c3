package provider

import (
	"context"
	"errors"
	"net/http"
	"slices"
)

const (
	// probeText is one that any working server takes.
	probeText = "hello"
	// refusalTries is how often a text must be refused, so that a transient fault is not blamed on it.
	refusalTries = 3
)

// suspectStatuses are what servers answer for a text that they cannot take. Some answer
// 500 for a text that is too long, or for which their model returns NaN.
var suspectStatuses = []int{
	http.StatusBadRequest, http.StatusForbidden, http.StatusRequestEntityTooLarge,
	http.StatusUnprocessableEntity, http.StatusInternalServerError,
}

// A suspectError is a failure that one text of the request may have caused.
type suspectError struct {
	error
	cause string
}

func (e suspectError) Unwrap() error { return e.error }

// A refusal means that the server failed on a request but embedded probeText right
// afterwards, so a text of the request is to blame.
type refusal struct {
	cause       string
	probeVector []float32
}

func (r *refusal) Error() string { return r.cause }

// embedBatch embeds texts. If the server refuses the batch, it is split in halves until the
// texts to blame are found. Those are added to refused, in which texts[0] has the index first.
// They get the probe's vector as a placeholder, from which the caller learns the dimensions.
func (r *remote) embedBatch(ctx context.Context, texts []string, first int, refused map[int]string) ([][]float32, error) {
	for try := 1; ; try++ {
		var vectors [][]float32
		err := r.client.Retry(ctx, func() (err error) {
			vectors, err = r.requestOrProbe(ctx, texts)
			return err
		})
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

// requestOrProbe makes one attempt. A bad text, a broken server and a wrong setting can all
// give the same status, so after such a failure it checks whether the server takes probeText.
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
	return nil, &refusal{cause: suspect.cause, probeVector: probe}
}
