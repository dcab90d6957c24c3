package deadline

import (
	"slices"
	"strings"
	"time"

	"github.com/skein/skein/internal/base/userdate"
)

// A clock is a time of day: an exact one, or the end of the day.
type clock struct {
	exact, endOfDay bool
	hour, minute    int
	// zone is set if the sentence names one.
	zone *time.Location
	// end is the index of the token after it.
	end int
}

func (c clock) given() bool { return c.exact || c.endOfDay }

// on returns the clock's instant on a date, in its own zone or else in the given one.
func (c clock) on(date time.Time, zone *time.Location) time.Time {
	if c.zone != nil {
		zone = c.zone
	}
	return time.Date(date.Year(), date.Month(), date.Day(), c.hour, c.minute, 0, 0, zone)
}

var endsOfDay = []string{
	"the end of the day", "end of the day", "the end of day", "end of day", "the close of business", "close of business",
	"the end of business", "end of business", "eod", "cob", "midnight",
}

// clockAt reads a time such as "5pm", "at 17:30 CET", "noon" or "close of business".
func (r reader) clockAt(i int) (clock, bool) {
	if length := r.phraseAt(i, endsOfDay); length > 0 {
		return clock{endOfDay: true, end: i + length}, true
	}
	c, ok := r.hourAt(r.skip(i, "at"))
	if !ok {
		return clock{}, false
	}
	if name, named := zoneNames[r.word(c.end)]; named {
		// Without the zone's rules, the writer's zone is the best guess.
		c.zone, _ = userdate.Zone(name)
		c.end = r.skip(c.end+1, "time")
	}
	return c, true
}

func (r reader) hourAt(i int) (clock, bool) {
	if r.word(i) == "12" && r.word(i+1) == "noon" {
		i++
	}
	if length := r.phraseAt(i, []string{"noon", "midday", "mid day", "mid - day"}); length > 0 {
		return clock{exact: true, hour: 12, end: i + length}, true
	}
	suffix := strings.ReplaceAll(r.word(i+1), ".", "")
	hasSuffix := suffix == "am" || suffix == "pm"
	text := r.word(i)
	if hasSuffix {
		text = strings.Replace(text, ".", ":", 1)
	}
	hours, minutes, hasMinutes := strings.Cut(text, ":")
	hour, ok := number(hours, 0, 23)
	if !ok {
		return clock{}, false
	}
	c := clock{exact: true, hour: hour, end: i + 1}
	if hasMinutes {
		c.minute, ok = number(minutes, 0, 59)
		if !ok || len(minutes) != 2 {
			return clock{}, false
		}
	}
	const firstWorkingHour = 7
	isOClock := r.word(i+1) == "o" && r.word(i+2) == "'clock"
	switch {
	case suffix == "am":
		c.hour = hour % 12
	case suffix == "pm":
		c.hour = hour%12 + 12
	case !hasMinutes && !isOClock && !slices.Contains([]string{"today", "tomorrow"}, r.word(i+1)):
		return clock{}, false
	case hour < firstWorkingHour && hours[0] != '0':
		c.hour += 12
	}
	if hasSuffix {
		c.end++
	}
	if isOClock {
		c.end += 2
	}
	return c, true
}

// People write "EST" all year, so a name stands for a place and not for an offset.
var zoneNames = map[string]string{
	"utc": "UTC", "gmt": "UTC", "bst": "Europe/London", "cet": "Europe/Berlin", "cest": "Europe/Berlin",
	"et": "America/New_York", "est": "America/New_York", "edt": "America/New_York", "eastern": "America/New_York",
	"ct": "America/Chicago", "cst": "America/Chicago", "cdt": "America/Chicago", "central": "America/Chicago",
	"mt": "America/Denver", "mst": "America/Denver", "mdt": "America/Denver", "mountain": "America/Denver",
	"pt": "America/Los_Angeles", "pst": "America/Los_Angeles", "pdt": "America/Los_Angeles", "pacific": "America/Los_Angeles",
}
