package connectortest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/connectors/internal/valid"
)

// A run stands in for Skein in one Sync, and notes the first breach of contract.
type run struct {
	store      *store
	failCursor bool
	failAt     int // the emit that fails, counted from 1
	cancelAt   int // the emit that succeeds, but calls cancel
	cancel     context.CancelFunc

	emitting atomic.Int32

	mu        sync.Mutex
	asked     map[connectors.Stream]bool
	emits     int
	resumable int  // messages emitted in streams that keep a cursor
	stopped   bool // the connector has been told to stop
	breach    error
}

// sync runs a Sync that must end with the error want.
func (r *run) sync(ctx context.Context, source Source, want error) error {
	r.asked = map[connectors.Stream]bool{}
	got := source.New().Sync(ctx, r.cursor, r.emit)
	if r.emitting.Load() > 0 {
		r.fail(errors.New("Sync returned during an emit"))
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.breach != nil:
		return r.breach
	case want == nil || !r.stopped: // it ended before the emit that was to fail
		return got
	case !errors.Is(got, want):
		return fmt.Errorf("Sync returned %q, which does not wrap %q", fmt.Sprint(got), want.Error())
	}
	return nil
}

func (r *run) fail(breach error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.breach = cmp.Or(r.breach, breach)
}

func (r *run) cursor(_ context.Context, stream connectors.Stream) (string, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.failCursor {
		r.stopped = true
		return "", errInjected
	}
	r.asked[stream] = true
	return r.store.cursors[stream], nil
}

func (r *run) emit(_ context.Context, batch connectors.Batch) error {
	defer r.emitting.Add(-1)
	concurrent := r.emitting.Add(1)
	if concurrent > 1 {
		r.fail(errors.New("emit was called from two goroutines at once"))
	}
	// A real commit takes a while. Let any other goroutine show itself.
	for range 1000 {
		runtime.Gosched()
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	r.breach = cmp.Or(r.breach, r.allowed(batch), valid.Batch(batch))
	r.emits++
	if r.emits == r.failAt || r.stopped {
		r.stopped = true
		return errInjected
	}
	if r.emits == r.cancelAt {
		r.stopped = true
		r.cancel()
	}
	if batch.Stream.Name != "" {
		r.resumable += len(batch.Messages)
	}
	for _, unknown := range r.store.apply(batch) {
		if batch.OnUnknown != nil {
			batch.OnUnknown(unknown)
		}
	}
	return nil
}

func (r *run) allowed(batch connectors.Batch) error {
	switch {
	case r.stopped:
		return errors.New("emit was called after an error or a cancellation")
	case batch.Stream.Name != "" && !r.asked[batch.Stream]:
		return fmt.Errorf("emit was called for stream %q before its cursor was asked for", batch.Stream.Name)
	}
	return nil
}
