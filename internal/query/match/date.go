package match

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/skein/skein/internal/base/userdate"
	"github.com/skein/skein/internal/query/syntax"
)

// isLowerBound has each operator for dates, and says whether it keeps the later messages.
var isLowerBound = map[string]bool{
	"after": true, "newer": true, "newer_than": true,
	"before": false, "older": false, "older_than": false,
}

// IsDate reports whether a condition is about a message's date.
func IsDate(c syntax.Condition) bool {
	_, isDate := isLowerBound[c.Operator]
	return isDate
}

// date matches the messages on one side of an instant. A message without a date is on neither, so
// an excluded after: is a before:.
func (c *compiler) date(n syntax.Condition, excluded bool) (test, error) {
	instant, err := c.instant(n)
	if err != nil {
		return test{}, err
	}
	if !instant.After(time.Time{}) { // The zero time would mean no bound at all.
		return test{}, invalid("%s is too long ago; use a date after the year 1", n)
	}
	keepsLater := isLowerBound[n.Operator] != excluded
	t := test{exact: true}
	t.passes = func(c *candidate) bool { return !c.Date.IsZero() && c.Date.Before(instant) != keepsLater }
	if keepsLater {
		t.filter.After = instant
	} else {
		t.filter.Before = instant
	}
	return t, nil
}

var age = regexp.MustCompile(`^(\d{1,5})([hdwmy])$`)

// instant returns the time that a condition names. A day, a month or a year means its first moment.
func (c *compiler) instant(n syntax.Condition) (time.Time, error) {
	value := strings.ToLower(n.Value)
	if strings.HasSuffix(n.Operator, "_than") {
		match := age.FindStringSubmatch(value)
		if match == nil {
			return time.Time{}, invalid("%s is not an age; give a number and h, d, w, m or y, as in %s:7d", n, n.Operator)
		}
		count, _ := strconv.Atoi(match[1])
		return ago(c.Now, count, match[2]), nil
	}
	date := n.Value
	switch value {
	case "today":
		date = c.Now.Format(time.DateOnly)
	case "yesterday":
		date = c.Now.AddDate(0, 0, -1).Format(time.DateOnly)
	}
	named, err := userdate.ParseOrYear(date, c.Now.Location())
	if err != nil {
		return time.Time{}, invalid(
			"%s is not a date; put the year first, as in 2026-03-31, 2026-03 or 2026, or give an age, as in newer_than:7d", n)
	}
	return named.Start, nil
}

func ago(now time.Time, count int, unit string) time.Time {
	switch unit {
	case "h":
		return now.Add(-time.Duration(count) * time.Hour)
	case "d":
		return now.AddDate(0, 0, -count)
	case "w":
		return now.AddDate(0, 0, -7*count)
	case "m":
		return now.AddDate(0, -count, 0)
	}
	return now.AddDate(-count, 0, 0)
}
