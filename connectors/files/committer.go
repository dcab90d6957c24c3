package files

import (
	"context"
	"sync"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/connectors/internal/checkpoint"
	"github.com/skein/skein/internal/base/parallel"
)

// A committer emits one batch in the background while the next is read. It
// never lets two calls into Skein overlap.
type committer struct {
	cursors  *checkpoint.Tracker
	emit     connectors.EmitFunc // ends in cursors.Commit
	progress func(done int64)
	stop     context.CancelFunc // wakes a reader that is blocked when emit fails

	// A commit counts as one of the parsers, so that the next batch is parsed during the whole
	// commit, much of which can use only one core.
	cores   cores
	running sync.WaitGroup
	err     error
}

// cores bounds how many tasks run at once.
type cores chan struct{}

// run starts a task as soon as a core is free.
func (c cores) run(group *sync.WaitGroup, task func()) {
	c <- struct{}{}
	group.Go(func() {
		defer func() { <-c }()
		task()
	})
}

// load returns the cursor last committed for a stream, or "" if there is none that is readable.
func (c *committer) load(ctx context.Context, stream connectors.Stream, readable func(string) bool) (string, error) {
	if err := c.wait(); err != nil {
		return "", err
	}
	return c.cursors.Load(ctx, stream, readable)
}

// commit starts to emit a batch that ends done bytes into the input.
func (c *committer) commit(ctx context.Context, batch connectors.Batch, done int64) error {
	if err := c.wait(); err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	c.cores.run(&c.running, func() {
		c.err = c.emit(ctx, batch)
		if c.err != nil {
			c.stop()
			return
		}
		c.progress(done)
	})
	if parallel.Yielding(ctx) { // Reading on meanwhile would take a second core.
		return c.wait()
	}
	return nil
}

// wait returns the outcome of the last emit.
func (c *committer) wait() error {
	c.running.Wait()
	return c.err
}
