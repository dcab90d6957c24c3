package chatexport

import (
	"fmt"
	"time"
)

// An Order says whether a date such as 4/7/25 begins with the day or the month.
type Order string

// The orders. The empty one leaves it to the file.
const (
	DayFirst   Order = "dmy"
	MonthFirst Order = "mdy"
)

// A Guess says that a file's dates can be read in either order, and how they were read.
// The messages follow it all the same.
type Guess struct {
	Written string // the first date that is in doubt
	Read    time.Time
	Other   Order
}

func (g Guess) Error() string {
	return fmt.Sprintf("day and month cannot be told apart, so %s was read as %s", g.Written, g.Read.Format("2 January 2006"))
}

// orderStats say how well a file's dates fit one order.
type orderStats struct {
	invalid int
	last    time.Time
	travel  float64 // hours from each date to the next, forwards or back
}

func (r *orderStats) add(t time.Time, valid bool) {
	if !valid {
		r.invalid++
		return
	}
	if !r.last.IsZero() {
		r.travel += t.Sub(r.last).Abs().Hours()
	}
	r.last = t
}

// dateStats collect the evidence for the order of a file's dates.
type dateStats struct {
	dayFirst, monthFirst orderStats
	doubtful             *stamp // the first that the orders disagree on
}

func (c *dateStats) add(s stamp) {
	c.dayFirst.add(s.in(DayFirst, time.UTC))
	c.monthFirst.add(s.in(MonthFirst, time.UTC))
	if c.doubtful == nil && !s.yearFirst && s.first != s.second {
		c.doubtful = &s
	}
}

// order returns the order in which more dates are valid. Only in a tie does it use given, since one
// import may have files of both orders. If that is empty too, it guesses.
func (c *dateStats) order(given Order) (Order, *Guess) {
	switch {
	case c.doubtful == nil || c.dayFirst.invalid < c.monthFirst.invalid:
		return DayFirst, nil
	case c.monthFirst.invalid < c.dayFirst.invalid:
		return MonthFirst, nil
	case given != "":
		return given, nil
	}
	s := c.doubtful
	order := DayFirst
	other := MonthFirst
	// Days change more often than months, so the right order makes the smaller steps.
	if c.monthFirst.travel < c.dayFirst.travel || c.monthFirst.travel == c.dayFirst.travel && s.american {
		order, other = other, order
	}
	read, _ := s.in(order, time.UTC)
	return order, &Guess{Written: fmt.Sprintf("%d/%d/%d", s.first, s.second, s.year), Read: read, Other: other}
}
