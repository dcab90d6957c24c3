package files

import (
	"context"
	"slices"

	"github.com/skein/skein/connectors"
)

// A folderStream is files of one folder that share batches and a cursor. A file
// is either known, or read whole.
type folderStream struct {
	name     string
	files    []file
	listings []connectors.Listing
	// chosen says that the files were named one by one, so that a known file
	// which is not among them may still be there.
	chosen bool
}

func (s *folderStream) sync(ctx context.Context, out *batcher) error {
	stream := connectors.Stream{Name: printable(s.name)}
	saved, err := out.saved(ctx, stream)
	if err != nil || saved == "" && len(s.files) == 0 {
		return err
	}
	known, valid := parseFolderCursor(saved)
	known, stale := s.stillValid(known)
	out.batch = connectors.Batch{Stream: stream, Restart: !valid || stale}

	fresh := s.skipKnown(known, out)
	if len(fresh) > 0 || known.String() != saved {
		out.batch.Listings = s.listings
	}
	for _, f := range fresh {
		entry := &folderEntry{key: f.key()}
		known = append(known, entry)
		if err := readWhole(ctx, f, entry, out, known.String); err != nil {
			return err
		}
	}
	return out.flush(ctx, known.String, 0)
}

// stillValid drops the entries of files that have changed or gone, and reports
// whether a reject went with them. Rejects can only be withdrawn all at once, so
// the other files that have any are then dropped too, and read again.
func (s *folderStream) stillValid(known folderCursor) (_ folderCursor, stale bool) {
	present := make(map[fileKey]bool, len(s.files))
	for _, f := range s.files {
		present[f.key()] = true
	}
	known = slices.DeleteFunc(known, func(e *folderEntry) bool {
		drop := e.retry || !present[e.key] && !s.chosen
		stale = stale || drop && e.rejected
		return drop
	})
	return slices.DeleteFunc(known, func(e *folderEntry) bool { return stale && e.rejected }), stale
}

// skipKnown counts the known files as skipped, and returns the others.
func (s *folderStream) skipKnown(known folderCursor, out *batcher) (fresh []file) {
	messages := make(map[fileKey]int, len(known))
	for _, e := range known {
		messages[e.key] = e.messages
	}
	for _, f := range s.files {
		if n, ok := messages[f.key()]; ok {
			out.batch.Skipped += n
			out.done += f.size
		} else {
			fresh = append(fresh, f)
		}
	}
	return fresh
}

// readWhole adds a file's items to the batch. A batch that fills up is held
// until the next item, so that it seldom ends within a file.
func readWhole(ctx context.Context, f file, entry *folderEntry, out *batcher, cursor func() string) error {
	meter := f.newMeter(ctx)
	entry.unfinished = true
	for it := range f.items(meter) {
		if err := ctx.Err(); err != nil {
			return err
		}
		if out.full() {
			if err := out.flush(ctx, cursor, meter.offset()); err != nil {
				return err
			}
		}
		out.add(it, &entry.tally)
	}
	entry.unfinished = false
	out.done += f.size
	return ctx.Err()
}
