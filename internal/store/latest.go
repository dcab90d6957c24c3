package store

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"time"

	"github.com/skein/skein/internal/base/model"
)

// A Horizon is the latest date that a message can truthfully have. A sender chooses
// the date, so one beyond the horizon says nothing of how recent the message is.
//
// It applies when messages are read. Stored dates stay as they were given, and so do
// not depend on when a message arrived.
type Horizon struct{ date time.Time }

// clockError allows for a clock in the wrong time zone.
const clockError = 14 * time.Hour

// NewHorizon returns the present one.
func NewHorizon() Horizon { return Horizon{model.Now().Add(clockError)} }

// CredibleDate returns a message's date, but no later than when the message was first seen. It
// returns zero for a date that lay in the future then, even if that date has come since.
func (h Horizon) CredibleDate(m *model.Message) time.Time {
	arrived := h.date.Add(-clockError)
	for _, s := range m.Sightings {
		if !s.Time.IsZero() && s.Time.Before(arrived) {
			arrived = s.Time
		}
	}
	switch {
	case !m.Date.After(arrived):
		return m.Date
	case m.Date.Sub(arrived) < clockError:
		return arrived
	}
	return time.Time{}
}

// IsBeyond reports whether a message is dated in the future.
func (h Horizon) IsBeyond(m *model.Message) bool { return !m.Date.Before(h.date) }

// Compare orders messages from the least recent: those dated in the future, those
// without a date, and then the rest.
func (h Horizon) Compare(a, b *model.Message) int {
	switch {
	case h.IsBeyond(a) && !h.IsBeyond(b):
		return -1
	case h.IsBeyond(b) && !h.IsBeyond(a):
		return 1
	}
	return cmp.Or(a.Date.Compare(b.Date), model.CompareIDs(a.ID, b.ID))
}

// Latest is [Pages] from the most recent message down, in the order of [Horizon.Compare].
func (h Horizon) Latest(ctx context.Context, c View, p Page) iter.Seq2[[]*model.Message, error] {
	p.NewestFirst = true
	past := p
	future := p
	if future.Filter.After.Before(h.date) {
		future.Filter.After = h.date
	}
	runs := []Page{future}
	if p.Resume == nil || !h.IsBeyond(p.Resume) {
		// A filter by date would leave out the messages without one.
		past.Resume = cmp.Or(p.Resume, &model.Message{Date: h.date})
		future.Resume = nil
		runs = []Page{past, future}
	}
	return func(yield func([]*model.Message, error) bool) {
		for _, run := range runs {
			for page, err := range Pages(ctx, c, run) {
				if !yield(page, err) || err != nil {
					return
				}
			}
		}
	}
}

// LatestTasks yields the tasks that q selects in pages of q.Limit, by their messages in the order of [Horizon.Latest].
func (h Horizon) LatestTasks(ctx context.Context, v View, q TaskQuery) iter.Seq2[[]DatedTask, error] {
	isPast := func(t DatedTask) bool { return t.Date.Before(h.date) }
	inFuture := q.Resume != nil && !isPast(*q.Resume)
	q.Resume = cmp.Or(q.Resume, &DatedTask{Date: h.date})
	return func(yield func([]DatedTask, error) bool) {
		for {
			page, err := v.Tasks(ctx, q)
			if err != nil {
				yield(nil, err)
				return
			}
			if inFuture {
				page = slices.DeleteFunc(page, isPast)
			}
			isLast := len(page) < q.Limit
			if !isLast {
				q.Resume = new(page[len(page)-1])
			}
			if !yield(page, nil) || isLast && inFuture {
				return
			}
			if isLast {
				inFuture = true
				q.Resume = nil
			}
		}
	}
}
