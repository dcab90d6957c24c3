// Package userdate reads the dates that users type: in a query, a flag, a form or the config.
//
// The year always comes first, so no date can be read in two ways. A date without a zone is in UTC.
package userdate

import (
	"time"

	"github.com/skein/skein/internal/base/usererr"
)

// A Period is the time that a date covers. For example, "2026-03" covers all of March.
type Period struct {
	// Start is the first instant of the period.
	Start time.Time
	// End is the first instant after it. It equals Start if the user gave a time of day.
	End time.Time
}

// formats lists what Parse accepts, each with the length of the period that it names.
var formats = []struct {
	layout       string
	months, days int
}{
	{layout: time.RFC3339},
	{layout: "2006-01-02 15:04:05Z07:00"},
	{layout: "2006-01-02T15:04:05Z0700"},
	{layout: "2006-01-02T15:04Z07:00"},
	{layout: "2006-01-02T15:04:05"},
	{layout: "2006-01-02 15:04:05"},
	{layout: "2006-01-02T15:04"},
	{layout: "2006-01-02 15:04"},
	{layout: "2006-1-2", days: 1},
	{layout: "2006/1/2", days: 1},
	{layout: "2006-1", months: 1},
	{layout: "2006/1", months: 1},
}

// Parse reads a month, a day or an instant. Its error is a [usererr.Invalid].
//
// It refuses a bare number such as 3600, which is more often a length without its unit than a year.
func Parse(text string) (Period, error) {
	for _, f := range formats {
		start, err := time.Parse(f.layout, text)
		if err == nil {
			return Period{Start: start, End: start.AddDate(0, f.months, f.days)}, nil
		}
	}
	return Period{}, usererr.Errorf(usererr.Invalid,
		"%q is no date; put the year first, as in 2026-03-31, 2026-03 or 2026-03-31T09:00:00Z", text)
}

// ParseOrYear is [Parse] that also takes a year, for a place where no length could be meant, as in after:2026.
func ParseOrYear(text string) (Period, error) {
	start, err := time.Parse("2006", text)
	if err != nil {
		return Parse(text)
	}
	return Period{Start: start, End: start.AddDate(1, 0, 0)}, nil
}
