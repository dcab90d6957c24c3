package provider

import (
	"context"
	"fmt"
	"time"

	"github.com/skein/skein/internal/embed/embedder"
)

const (
	// questionTimeout ends the request for a question. It outlasts Patience, because a
	// server may give up loading its model when the client hangs up.
	questionTimeout = 25 * time.Second
)

var errOverdue = fmt.Errorf("no answer within %v; check the server", embedder.Patience)

func (r *remote) EmbedQuestion(ctx context.Context, question string) ([]float32, error) {
	ask := r.askPromptly
	if embedder.IsRequired(ctx) {
		ask = r.askPatiently
	}
	vector, err := ask(ctx, question)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		return nil, r.report(err)
	}
	return vector, nil
}

func (r *remote) askPatiently(ctx context.Context, question string) ([]float32, error) {
	ctx, cancel := context.WithTimeout(ctx, questionTimeout)
	defer cancel()
	lastFailure := fmt.Errorf("no answer within %v; check the server", questionTimeout)
	vector, err := only(retry(ctx, r.timer, func() ([][]float32, error) {
		vectors, err := r.request(ctx, []string{question})
		if ctx.Err() == nil {
			lastFailure = err
		}
		return vectors, err
	}))
	if err != nil {
		return nil, lastFailure
	}
	return vector, nil
}

// askPromptly makes one attempt. While an earlier one is overdue it makes none, so
// that a server that hangs costs one wait, and not one for each search.
func (r *remote) askPromptly(ctx context.Context, question string) ([]float32, error) {
	if r.overdue.Load() > 0 {
		return nil, errOverdue
	}
	var (
		vector []float32
		err    error
		done   = make(chan struct{})
	)
	go func() {
		defer close(done)
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), questionTimeout)
		defer cancel()
		vector, err = only(r.request(ctx, []string{question}))
	}()
	select {
	case <-done:
		return vector, err
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-time.After(embedder.Patience):
	}
	r.overdue.Add(1)
	go func() {
		<-done
		r.overdue.Add(-1)
	}()
	return nil, errOverdue
}
