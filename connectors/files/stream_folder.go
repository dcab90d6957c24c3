package files

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/skein/skein/connectors"
)

// A folderStream is the files of one folder, which share batches and a cursor.
// Each file is either skipped as known, or read whole.
type folderStream struct {
	name     string
	files    []file
	large    []file // those with a stream of their own
	listings []connectors.Listing
	// chosen says that the files were named one by one, so that a known file
	// which is not among them may still be there.
	chosen bool
}

func (s *folderStream) sync(ctx context.Context, out *batcher) error {
	stream := connectors.Stream{Name: printable(s.name)}
	whole, err := out.load(ctx, stream, isFolderCursor)
	if err != nil || whole == "" && len(s.files) == 0 {
		return err
	}
	saved, savedEnds, _ := strings.Cut(whole, endsMark)
	ends, cut := parseOpenEnds(savedEnds).check(ctx, s)
	if err := out.withdraw(ctx, stream, whole, cut); err != nil {
		return err
	}
	known, valid := parseFolderCursor(saved)
	known, stale := s.stillValid(known)
	cursor := func() string { return known.String() + ends.String() }
	out.batch = connectors.Batch{Stream: stream, Restart: !valid || stale}

	fresh := s.skipKnown(known, out)
	if len(fresh) > 0 || known.String() != saved {
		out.batch.Listings = s.listings
	}
	for _, f := range fresh {
		if over := out.timeLimit.err(); over != nil {
			return cmp.Or(out.flush(ctx, cursor, 0), over)
		}
		entry := &folderEntry{key: f.key()}
		known = append(known, entry)
		if err := readWhole(ctx, f, entry, ends, out, cursor); err != nil {
			return err
		}
	}
	return out.flush(ctx, cursor, 0)
}

// stillValid drops the entries of files that have changed or gone. stale says that one of those had
// a reject. Rejects can only be cleared for a whole stream, so the other files with rejects are
// then dropped too, and read again.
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
	tallies := make(map[fileKey]tally, len(known))
	for _, e := range known {
		tallies[e.key] = e.tally
	}
	for _, f := range s.files {
		if t, ok := tallies[f.key()]; ok {
			out.skip(t)
			out.done += f.size
		} else {
			fresh = append(fresh, f)
		}
	}
	return fresh
}

// readWhole adds a file's items to the batch. A full batch is flushed only when another
// item follows, so that a batch seldom ends within a file.
func readWhole(ctx context.Context, f file, entry *folderEntry, ends openEnds, out *batcher, cursor func() string) error {
	meter := f.newMeter(ctx)
	entry.unfinished = true
	for it := range out.survey.watching(f, f.follow(meter, ends[f.nameKey()])) {
		if err := ctx.Err(); err != nil {
			return err
		}
		if out.full() {
			if err := out.flush(ctx, cursor, meter.offset()); err != nil {
				return err
			}
		}
		if it.end != nil {
			ends[f.nameKey()] = *it.end
		}
		if it.deferred {
			entry.retry = true
		} else {
			out.add(it, &entry.tally)
		}
	}
	entry.unfinished = false
	out.done += f.size
	return ctx.Err()
}
