// Package delivery commits a pushed batch even if that takes longer than its sender
// waits. The sender's retry joins the work that is under way, or collects its result.
package delivery

import (
	"context"
	"crypto/sha256"
	"fmt"
	"sync"
	"time"

	"github.com/skein/skein/connectors"
)

const (
	// maxUnattended bounds the bytes of the batches that nobody is waiting for. One
	// that does not fit is given up, and begun again at its sender's retry.
	maxUnattended = 128 << 20
	// leastSize is what any such batch counts for, which bounds their number too.
	leastSize = 256 << 10
	// maxTime ends a commit that waits for a store that hangs.
	maxTime = 15 * time.Minute
	// keepResult covers the pause between two retries of the usual senders.
	keepResult = 3 * time.Hour
)

// A Tracker knows the deliveries that are under way or not yet answered. The zero
// value is ready, and safe for concurrent use.
type Tracker[T any] struct {
	mu         sync.Mutex
	jobs       map[string]*job[T]
	unattended int
}

type job[T any] struct {
	cancel  context.CancelFunc
	waiters int
	// charged is how many bytes the job has added to Tracker.unattended.
	charged int

	done   chan struct{}
	result T
	err    error
}

// Commit calls commit, unless an equal batch from the same sender is already being
// committed, or was committed after its sender had left. It waits until ctx ends.
func (t *Tracker[T]) Commit(
	ctx context.Context, sender string, batch connectors.Batch, commit func(context.Context) (T, error),
) (T, error) {
	key := keyOf(sender, batch)
	j := t.join(ctx, key, commit)
	select {
	case <-j.done:
		t.forget(key, j)
		return j.result, j.err
	case <-ctx.Done():
		t.leave(key, j, max(Size(batch), leastSize))
		var none T
		return none, ctx.Err()
	}
}

// join returns the job with that key, which it starts if there is none.
func (t *Tracker[T]) join(ctx context.Context, key string, commit func(context.Context) (T, error)) *job[T] {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.jobs == nil {
		t.jobs = map[string]*job[T]{}
	}
	j := t.jobs[key]
	if j == nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), maxTime)
		j = &job[T]{cancel: cancel, done: make(chan struct{})}
		t.jobs[key] = j
		go t.run(ctx, key, j, commit)
	}
	j.waiters++
	return j
}

func (t *Tracker[T]) run(ctx context.Context, key string, j *job[T], commit func(context.Context) (T, error)) {
	defer j.cancel()
	j.result, j.err = commit(ctx)
	if j.err != nil {
		t.forget(key, j) // A retry tries again.
	}

	t.mu.Lock()
	defer t.mu.Unlock()
	t.unattended -= j.charged
	close(j.done)
	if j.err == nil && j.waiters == 0 {
		t.expire(key, j)
	}
}

// leave lets the job go on without its last waiter, if there is room for its batch.
func (t *Tracker[T]) leave(key string, j *job[T], size int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	j.waiters--
	switch {
	case j.isDone():
		t.expire(key, j)
	case j.waiters > 0 || j.charged > 0: // It goes on as it is.
	case t.unattended+size <= maxUnattended:
		j.charged = size
		t.unattended += size
	default:
		j.cancel()
	}
}

// expire drops a result that no retry comes for.
func (t *Tracker[T]) expire(key string, j *job[T]) {
	time.AfterFunc(keepResult, func() { t.forget(key, j) })
}

func (t *Tracker[T]) forget(key string, j *job[T]) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.jobs[key] == j {
		delete(t.jobs, key)
	}
}

func (j *job[T]) isDone() bool {
	select {
	case <-j.done:
		return true
	default:
		return false
	}
}

// Size returns about how many bytes a batch has.
func Size(batch connectors.Batch) (n int) {
	for _, m := range batch.Messages {
		n += len(m.Text) + len(m.OwnText) + len(m.Hidden)
		for _, a := range m.Attachments {
			n += len(a.Content)
		}
	}
	return n
}

// keyOf hashes every field, so that no batch is taken for another. Files are
// hashed first, since printing them would take six times their size.
func keyOf(sender string, batch connectors.Batch) string {
	sum := sha256.New()
	messages := batch.Messages
	batch.Messages = nil
	fmt.Fprintf(sum, "%q %#v", sender, batch)
	for _, m := range messages {
		for _, a := range m.Attachments {
			content := sha256.Sum256(a.Content)
			a.Content = content[:]
			fmt.Fprintf(sum, "%#v", a)
		}
		m.Attachments = nil
		fmt.Fprintf(sum, "%#v", m)
	}
	return string(sum.Sum(nil))
}
