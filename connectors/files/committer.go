package files

import (
	"context"
	"sync"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/internal/pace"
)

// A committer emits one batch in the background while the next is read. It
// never lets two calls into Skein overlap.
type committer struct {
	cursor   connectors.CursorFunc
	emit     connectors.EmitFunc
	progress func(done int64)
	stop     context.CancelFunc // wakes a reader that is blocked when emit fails

	running sync.WaitGroup
	err     error
}

// saved returns the cursor last committed for a stream.
func (c *committer) saved(ctx context.Context, stream connectors.Stream) (string, error) {
	if err := c.wait(); err != nil {
		return "", err
	}
	return c.cursor(ctx, stream)
}

// commit starts to emit a batch that ends done bytes into the input.
func (c *committer) commit(ctx context.Context, batch connectors.Batch, done int64) error {
	if err := c.wait(); err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	c.running.Go(func() {
		if c.err = c.emit(ctx, batch); c.err != nil {
			c.stop()
			return
		}
		c.progress(done)
	})
	if pace.Yielding(ctx) { // Reading on meanwhile would take a second core.
		return c.wait()
	}
	return nil
}

// wait returns the outcome of the last emit.
func (c *committer) wait() error {
	c.running.Wait()
	return c.err
}
