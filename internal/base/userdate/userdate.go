// Package userdate reads the dates that users type: in a query, a flag, a form or the config.
//
// The year always comes first, so no date can be read in two ways. A date without an offset is in the zone that the caller gives.
package userdate

import (
	"strings"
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

// A format is a way to write a date, with the length of the period that it names.
type format struct {
	layout       string
	months, days int
}

var yearFormat = format{layout: "2006", months: 12}

// formats lists what Parse accepts.
var formats = []format{
	{layout: time.RFC3339},
	{layout: "2006-01-02 15:04:05Z07:00"},
	{layout: "2006-01-02T15:04:05Z0700"},
	{layout: "2006-01-02T15:04Z07:00"},
	{layout: "2006-01-02 15:04 Z07:00"},
	{layout: "2006-01-02 15:04 UTC"},
	{layout: "2006-01-02T15:04:05"},
	{layout: "2006-01-02 15:04:05"},
	{layout: "2006-01-02T15:04"},
	{layout: "2006-01-02 15:04"},
	{layout: "2006-1-2", days: 1},
	{layout: "2006/1/2", days: 1},
	{layout: "2006-1", months: 1},
	{layout: "2006/1", months: 1},
}

// Parse reads a month, a day or an instant. Text without an offset is read in zone, and a nil zone is UTC.
// A day runs from midnight to midnight there, also if the clocks change on it. The error is a [usererr.Invalid].
//
// It refuses a bare number such as 3600, which is more often a length without its unit than a year.
func Parse(text string, zone *time.Location) (Period, error) {
	for _, f := range formats {
		period, ok := f.parse(text, zone)
		if ok {
			return period, nil
		}
	}
	return Period{}, usererr.Errorf(usererr.Invalid,
		"%q is no date; put the year first, as in 2026-03-31, 2026-03 or 2026-03-31T09:00:00Z", text)
}

// ParseOrYear is [Parse] that also takes a year, for a place where no length could be meant, as in after:2026.
func ParseOrYear(text string, zone *time.Location) (Period, error) {
	period, ok := yearFormat.parse(text, zone)
	if ok {
		return period, nil
	}
	return Parse(text, zone)
}

func (f format) parse(text string, zone *time.Location) (Period, bool) {
	start, err := time.Parse(f.layout, text)
	if err != nil {
		return Period{}, false
	}
	end := start.AddDate(0, f.months, f.days)
	hasOffset := strings.Contains(f.layout, "Z07") || strings.HasSuffix(f.layout, "UTC")
	if hasOffset || zone == nil {
		return Period{Start: start, End: end}, true
	}
	return Period{Start: instantIn(zone, start), End: instantIn(zone, end)}, true
}

// StartOfDay returns the first instant of a day in zone. Like [time.Date], it takes a day outside the month.
func StartOfDay(year int, month time.Month, day int, zone *time.Location) time.Time {
	return instantIn(zone, time.Date(year, month, day, 0, 0, 0, 0, time.UTC)).In(zone)
}

// instantIn returns, in UTC, the instant at which the clocks in zone show what clock shows in UTC.
//
// It follows RFC 5545, section 3.3.5: a time that occurs twice is the first, and one that is skipped is read with the
// offset from before the gap. [time.Date] promises neither, and puts a skipped midnight in São Paulo on the day before.
func instantIn(zone *time.Location, clock time.Time) time.Time {
	offsetBefore := offsetAt(zone, clock.AddDate(0, 0, -1))
	offsetAfter := offsetAt(zone, clock.AddDate(0, 0, 1))
	for _, offset := range []time.Duration{offsetBefore, offsetAfter} {
		instant := clock.Add(-offset)
		if offsetAt(zone, instant) == offset {
			return instant
		}
	}
	return clock.Add(-offsetBefore)
}

func offsetAt(zone *time.Location, instant time.Time) time.Duration {
	_, seconds := instant.In(zone).Zone()
	return time.Duration(seconds) * time.Second
}
