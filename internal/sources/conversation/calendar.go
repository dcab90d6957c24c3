package conversation

import "time"

// A calendar gives turns the dates under which they are stored. A thread is ordered
// by date, so no two turns of a session get the same microsecond.
type calendar struct {
	now time.Time
	// latest is the latest date of any turn, and latestUndated that of a turn which came without one.
	latest, latestUndated time.Time
	taken                 map[int64]bool
}

func newCalendar(s session, now time.Time) *calendar {
	c := &calendar{now: now, taken: map[int64]bool{}}
	for _, m := range s.turns {
		c.take(m.Date, m.MessageID == datedID(s.key, m.Digest))
	}
	return c
}

// assign returns the date of a new turn.
func (c *calendar) assign(t Turn) time.Time {
	date := t.Date.UTC()
	lag := c.latestUndated.Sub(date)
	switch {
	case !t.isDated() && c.latest.After(c.now):
		date = c.latest
	case !t.isDated():
		date = c.now
	case lag > 0 && lag < time.Second: // The caller's clock may count whole seconds.
		date = c.latestUndated
	}
	date = date.Truncate(time.Microsecond)
	for c.taken[date.UnixMicro()] {
		date = date.Add(time.Microsecond)
	}
	c.take(date, t.isDated())
	return date
}

func (c *calendar) take(date time.Time, isDated bool) {
	c.taken[date.UnixMicro()] = true
	if date.After(c.latest) {
		c.latest = date
	}
	if !isDated {
		c.latestUndated = date
	}
}
