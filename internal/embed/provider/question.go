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
	ask := r.askOnce
	if embedder.IsRequired(ctx) {
		ask = r.askWithRetries
	}
	vector, err := ask(ctx, r.prefixes.question+question)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		return nil, r.report(err)
	}
	return vector, nil
}

// askWithRetries is for a caller that cannot go on without the vector.
func (r *remote) askWithRetries(ctx context.Context, question string) ([]float32, error) {
	ctx, cancel := context.WithTimeout(ctx, questionTimeout)
	defer cancel()
	// When the time is up, the server's last complaint says more than the timeout does.
	lastFailure := fmt.Errorf("no answer within %v; check the server", questionTimeout)
	var vector []float32
	err := r.client.Retry(ctx, func() (err error) {
		vector, err = only(r.request(ctx, []string{question}))
		if ctx.Err() == nil {
			lastFailure = err
		}
		return err
	})
	if err != nil {
		return nil, lastFailure
	}
	return vector, nil
}

// askOnce makes one attempt. While an earlier one is overdue it makes none, so
// that a server that hangs costs one wait, and not one for each search.
func (r *remote) askOnce(ctx context.Context, question string) ([]float32, error) {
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
