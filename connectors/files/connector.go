// Package files reads messages from files, folders, archives and pipes.
//
// A Sync has three steps. The paths are checked and divided into streams. Each
// file is split into items by the format that its first bytes show. The items
// are parsed on all cores and committed in order.
//
// A [Connector] imports its paths once; [Watch] follows them as they change.
package files

import (
	"context"
	"io"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/connectors/internal/checkpoint"
)

// A Connector reads mail files, chat exports, documents and JSON Lines, loose or in
// folders, gzip, zip and tar.
type Connector struct {
	Options
	// Paths are files and folders. "-" is Stdin.
	Paths []string
	// Stdin is read for the path "-". A Read that is blocked when Sync is
	// cancelled is left to finish in the background.
	Stdin io.Reader
	// Progress, if set, is told how many bytes of input are committed or
	// skipped, from one goroutine at a time. The total is 0 if it is unknown.
	Progress func(done, total int64)
}

// Sync implements [connectors.Connector]. A path that is missing or of no known
// format is a permanent error. Such a file in a folder or archive is a reject.
func (c *Connector) Sync(ctx context.Context, cursor connectors.CursorFunc, emit connectors.EmitFunc) error {
	p, err := newPlan(ctx, c.Paths, c.Stdin, c.Options)
	if err != nil {
		return err
	}
	cursors := checkpoint.New(cursor, emit)
	return p.run(ctx, cursors, cursors.Commit, func(done int64) {
		if c.Progress != nil {
			c.Progress(done, p.total())
		}
	})
}

// run syncs the plan's streams in order.
func (p *plan) run(ctx context.Context, cursors *checkpoint.Tracker, emit connectors.EmitFunc, progress func(done int64)) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()

	out := newBatcher(ctx, &committer{cursors: cursors, emit: emit, stop: stop, progress: progress}, p.settings)
	out.timeLimit = p.timeLimit
	out.survey = p.survey
	for _, s := range p.streams {
		if err := out.timeLimit.err(); err != nil {
			return out.close(err)
		}
		if err := s.sync(ctx, out); err != nil {
			return out.close(err)
		}
	}
	return out.close(nil)
}

// A stream is a part of the input that has a cursor of its own.
type stream interface {
	sync(ctx context.Context, out *batcher) error
}
