// Package imap syncs the folders of an IMAP account, and changes nothing there:
// folders are opened with EXAMINE and bodies are read with PEEK.
//
// docs/imap.md gives the rules and the limits.
package imap

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/connectors/internal/checkpoint"
)

// A Connector reads one account. It is a [connectors.Divided] with a part for
// each folder, and a [connectors.Waiter].
type Connector struct {
	options Options
	limits  limits
	now     func() time.Time

	pool    pool
	budget  budget
	folders atomic.Pointer[[]folder] // as last listed
}

// limits size the steps of a sync.
type limits struct {
	message       int64 // bytes that are read of one mail
	batchBytes    int64
	batchMessages int           // at most 700, whose UIDs fill a command line of 8 KB
	window        uint32        // UIDs that a pass of the backfill searches at first
	passTime      time.Duration // after which a pass starts no further batch
}

var defaultLimits = limits{message: 64 << 20, batchBytes: 4 << 20, batchMessages: 500, window: 5000, passTime: 3 * time.Second}

// New checks the options. It does not connect.
func New(options Options) (*Connector, error) {
	options, err := options.complete()
	if err != nil {
		return nil, connectors.Permanent(err)
	}
	return &Connector{options: options, limits: defaultLimits, now: time.Now, pool: pool{options: options}}, nil
}

// Sync implements [connectors.Connector].
func (c *Connector) Sync(ctx context.Context, cursor connectors.CursorFunc, emit connectors.EmitFunc) error {
	return connectors.SyncParts(ctx, c, cursor, emit)
}

// SyncPart emits a folder's new mail, then its changed flags and expunges, and
// then a slice of its older mail, newest first.
func (c *Connector) SyncPart(
	ctx context.Context, part connectors.Stream, cursor connectors.CursorFunc, emit connectors.EmitFunc,
) (connectors.Turn, error) {
	f, err := c.folder(ctx, part.Name)
	if err != nil {
		return connectors.Turn{}, err
	}
	p := &pass{Connector: c, cursors: checkpoint.New(cursor, emit), stream: part, folder: f}
	err = p.run(ctx)
	if c.pool.noteQuirk(err) {
		return connectors.Turn{More: true}, nil
	}
	return p.result, err
}

// Close closes the connections that are kept between calls.
func (c *Connector) Close() error {
	c.pool.close()
	return nil
}
