package files

import (
	"context"
	"errors"
	"fmt"

	"github.com/dustin/go-humanize"
)

// Probe walks each path as a sync would, and opens its files without importing them.
func (w *watched) Probe(ctx context.Context) (found string, warnings []string, _ error) {
	var (
		faults []error
		bytes  int64
	)
	for _, path := range w.paths {
		p, err := w.newPlan(ctx, path)
		if err != nil {
			faults = append(faults, err)
			continue
		}
		bytes += p.bytes
		if closed := p.unreadable(ctx); len(closed) > 0 {
			warnings = append(warnings, fmt.Sprintf("files or folders that cannot be read: %d, such as %v", len(closed), closed[0]))
		}
	}
	found = fmt.Sprintf("paths: %d, with %s", len(w.paths), humanize.Bytes(uint64(bytes)))
	return found, warnings, errors.Join(append(faults, ctx.Err())...)
}

func (p *plan) unreadable(ctx context.Context) (faults []error) {
	for _, s := range p.streams {
		folder, ok := s.(*folderStream)
		if !ok {
			continue
		}
		for _, f := range folder.files {
			if ctx.Err() != nil {
				return faults
			}
			if err := f.open(f.newMeter(ctx), func(*input) {}); err != nil {
				faults = append(faults, badPath(f.path, err))
			}
		}
	}
	return faults
}
