package files

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/skein/skein/connectors"
	"github.com/skein/skein/connectors/internal/checkpoint"
)

// A watched source has paths that keep changing.
type watched struct {
	options Options
	paths   []string
}

// Watch returns a source of the given files and folders, which need not exist yet. It
// is [connectors.Divided], with a part for each path, and a [connectors.Waiter].
//
// Unlike a [Connector], it expects files to be half written, and it removes the
// sightings of single mails, documents and folders that have been deleted.
func Watch(o Options, paths ...string) connectors.Connector {
	w := &watched{options: o}
	for _, path := range paths {
		// An empty path is a mistake, and does not mean the working folder. SyncPart reports it.
		if abs, err := filepath.Abs(path); err == nil && path != "" {
			path = abs
		}
		if !slices.Contains(w.paths, path) {
			w.paths = append(w.paths, path)
		}
	}
	return w
}

var _ interface {
	connectors.Divided
	connectors.Waiter
} = (*watched)(nil)

func partOf(path string) connectors.Stream { return connectors.Stream{Name: printable(path)} }

// Sync implements [connectors.Connector].
func (w *watched) Sync(ctx context.Context, cursor connectors.CursorFunc, emit connectors.EmitFunc) error {
	return connectors.SyncParts(ctx, w, cursor, emit)
}

// Parts implements [connectors.Divided].
func (w *watched) Parts(context.Context, connectors.CursorFunc, connectors.EmitFunc) (parts []connectors.Stream, _ error) {
	for _, path := range w.paths {
		parts = append(parts, partOf(path))
	}
	return parts, nil
}

// SyncPart implements [connectors.Divided].
func (w *watched) SyncPart(
	ctx context.Context, part connectors.Stream, cursor connectors.CursorFunc, emit connectors.EmitFunc,
) (connectors.Turn, error) {
	i := slices.IndexFunc(w.paths, func(path string) bool { return partOf(path).Name == part.Name })
	if i < 0 {
		return connectors.Turn{}, badPath(part.Name, errors.New("not a path of this source; add it to the config"))
	}
	err := w.syncPath(ctx, w.paths[i], &pass{cursors: checkpoint.New(cursor, emit)})
	if errors.Is(err, errTimeUp) {
		return connectors.Turn{More: true}, nil
	}
	return connectors.Turn{}, err
}

func (w *watched) syncPath(ctx context.Context, path string, to *pass) error {
	p, err := w.newPlan(ctx, path)
	if err != nil {
		return err
	}
	known, err := loadInventory(ctx, path, to)
	if err != nil {
		return err
	}
	gone, unreachable := known.compare(p)
	if unreachable == nil {
		p.addSurveys()
	}
	// A folder is recorded before it is read, so that its deletion is noticed even after a crash.
	if err := known.save(ctx, to); err != nil {
		return err
	}
	to.live = known.Complete
	if err := p.run(ctx, to.cursors, to.commit, func(int64) {}); err != nil {
		return err
	}
	// This comes last, so that mail which has only moved always has a sighting.
	if err := known.remove(ctx, gone, to); err != nil {
		return err
	}
	known.Complete = true
	return cmp.Or(known.save(ctx, to), unreachable)
}

func (w *watched) newPlan(ctx context.Context, path string) (*plan, error) {
	if info, err := os.Stat(path); err == nil && !info.IsDir() && !info.Mode().IsRegular() {
		return nil, badPath(path, errors.New("a pipe, socket or device cannot be watched; read it with skein import"))
	}
	p, err := emptyPlan(w.options, true)
	if err != nil {
		return nil, err
	}
	p.timeLimit = timeLimit{began: time.Now()}
	// Another path, such as a Maildir's junk, may lie within this one. It has a plan of its own.
	for _, other := range w.paths {
		p.taken[other] = true
	}
	err = p.addPath(ctx, path)
	p.putLeftOutLast()
	return p, cmp.Or(ctx.Err(), err)
}

// A pass commits the batches of one sync of a watched path.
type pass struct {
	cursors *checkpoint.Tracker
	live    bool
}

// commit skips a batch that changes nothing. Otherwise each new mail would cost a transaction for every folder.
func (p *pass) commit(ctx context.Context, b connectors.Batch) error {
	changes := len(b.Messages) + len(b.Rejects) + len(b.Listings) + len(b.Withdrawn) + len(b.Deleted) + len(b.Excluded)
	if changes == 0 && b.Survey == nil && !b.Restart && b.Cursor == p.cursors.Saved(b.Stream) {
		return ctx.Err()
	}
	b.Live = p.live
	return p.cursors.Commit(ctx, b)
}
