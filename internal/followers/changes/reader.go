package changes

import (
	"context"
	"slices"
	"time"

	"github.com/skein/skein/internal/store/feed"
)

// maxBatch is the most changes that are looked up at once.
const maxBatch = 1000

// A Position has a feed's cursor for each of a reader's views.
type Position []feed.Cursor

// A Page is some changes in the order of their arrival.
type Page struct {
	Changes []Change
	// More says that the next page need not wait.
	More bool
	// End is the position after the page. It may lie beyond changes that are not shown.
	End Position

	start Position
	// viewOf has the index of each change's view.
	viewOf []int
}

// After returns the position after the page's first n changes.
func (p *Page) After(n int) Position {
	if n == len(p.Changes) {
		return p.End
	}
	at := slices.Clone(p.start)
	for i, change := range p.Changes[:n] {
		at[p.viewOf[i]] = change.InFeed.Next
	}
	return at
}

// A Reader reads several views as one.
type Reader struct {
	Views []View
	// Deadline, if set, is when to stop looking through changes that are not shown. The page then has More.
	Deadline time.Time
}

// A stream is one view, read a little ahead.
type stream struct {
	view View
	// ready holds the changes up to scanned that are still to be shown.
	ready   []Change
	scanned feed.Cursor
	ended   bool
}

// Read returns up to limit changes after a position.
func (r Reader) Read(ctx context.Context, at Position, limit int) (*Page, error) {
	streams := make([]stream, len(r.Views))
	for i, v := range r.Views {
		streams[i] = stream{view: v, scanned: at[i]}
	}
	page := &Page{Changes: []Change{}, start: at, End: slices.Clone(at)}
	for {
		for i := range streams {
			s := &streams[i]
			if err := r.fill(ctx, s, limit-len(page.Changes)+1); err != nil {
				return nil, err
			}
			if len(s.ready) == 0 {
				page.End[i] = s.scanned
				page.More = page.More || !s.ended
			}
		}
		next := earliest(streams)
		if next < 0 || page.More {
			return page, nil
		}
		if len(page.Changes) == limit {
			page.More = true
			return page, nil
		}
		change := streams[next].ready[0]
		streams[next].ready = streams[next].ready[1:]
		page.Changes = append(page.Changes, change)
		page.viewOf = append(page.viewOf, next)
		page.End[next] = change.InFeed.Next
	}
}

// fill reads on until s has a change ready, its feed ends, or the deadline has passed.
func (r Reader) fill(ctx context.Context, s *stream, wanted int) error {
	for batch := min(wanted, maxBatch); len(s.ready) == 0 && !s.ended; batch = min(4*batch, maxBatch) {
		page, err := feed.Read(ctx, s.view.Collection, s.scanned, batch)
		if err != nil {
			return err
		}
		s.ready, err = s.view.Show(ctx, page.Changes)
		if err != nil {
			return err
		}
		s.scanned = page.Next
		s.ended = len(page.Changes) == 0
		if !r.Deadline.IsZero() && time.Now().After(r.Deadline) {
			break
		}
	}
	return nil
}

// earliest returns the index of the stream whose next change arrived first, or -1 if none has one.
func earliest(streams []stream) int {
	first := -1
	for i, s := range streams {
		if len(s.ready) > 0 && (first < 0 || s.ready[0].Time.Before(streams[first].ready[0].Time)) {
			first = i
		}
	}
	return first
}
