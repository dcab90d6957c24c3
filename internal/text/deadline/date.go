package deadline

import (
	"slices"
	"strings"
	"time"
)

// monthOf returns the month that a word names in full or in short, or 0.
func monthOf(word string) time.Month {
	for month := time.January; month <= time.December; month++ {
		name := month.String()
		if strings.EqualFold(word, name) || strings.EqualFold(word, name[:3]) || month == time.September && word == "sept" {
			return month
		}
	}
	return 0
}

// nextDate returns the date that a month and a day mean without a year. One of the last
// three months is in the past, and so no deadline. Any other is the next to come.
func (r reader) nextDate(month time.Month, dayOfMonth int) time.Time {
	earliest := r.today().AddDate(0, -3, 0)
	date := dateOf(earliest.Year(), month, dayOfMonth)
	if date.Before(earliest) {
		return dateOf(earliest.Year()+1, month, dayOfMonth)
	}
	return date
}

// dateAt reads a date such as "March 6", "the 6th of March, 2026", "the 6th", "3/6" or "2026-03-06".
func (r reader) dateAt(i int) (day, bool) {
	if date, ok := r.numericDate(r.word(i)); ok && !slices.Contains(measures, r.word(i+1)) {
		return day{date: date, named: true, end: i + 1}, true
	}
	month := monthOf(r.word(i))
	at := i
	if month != 0 {
		at++
	}
	at = r.skip(at, "the")
	dayOfMonth, ok := number(r.word(at), 1, 31)
	if !ok {
		return day{}, false
	}
	end := r.skip(at+1, "st", "nd", "rd", "th")
	isOrdinal := end > at+1
	if after := r.skip(end, "of"); month == 0 && monthOf(r.word(after)) != 0 {
		month = monthOf(r.word(after))
		end = after + 1
	}
	d := day{named: true, end: end}
	year, hasYear := number(r.word(r.skip(end, ",")), 1970, 2200)
	switch {
	case month != 0 && hasYear:
		d.date = dateOf(year, month, dayOfMonth)
		d.end = r.skip(end, ",") + 1
	case month != 0:
		d.date = r.nextDate(month, dayOfMonth)
	case isOrdinal && slices.Contains(afterDays, r.word(end)):
		d.date = dateOf(r.now.Year(), r.now.Month(), dayOfMonth)
		if d.date.Before(r.today()) {
			d.date = dateOf(r.now.Year(), r.now.Month()+1, dayOfMonth)
		}
	}
	// A day that its month lacks, such as February 30, has moved on to another.
	return d, !d.date.IsZero() && d.date.Day() == dayOfMonth
}

// Before these, "the 6th" is a day. Before other words it may not be: "the 6th floor".
var afterDays = []string{"", ",", ";", "at", "by", "so", "and", "if", "please", "to", "for", "as"}

// Before these, "1/2" is a fraction.
var measures = []string{"of", "hour", "hours", "hr", "day", "inch", "mile", "page", "rate", "%"}

// numericDate reads a date in digits. If the day and the month could be either way round, the sooner date to come is meant.
func (r reader) numericDate(text string) (time.Time, bool) {
	if date, err := time.Parse(time.DateOnly, text); err == nil {
		return date, true
	}
	parts := strings.Split(text, "/")
	// With dots only a full year tells a date from a version.
	if dotted := strings.Split(text, "."); len(dotted) == 3 && len(dotted[2]) == 4 {
		parts = dotted
	}
	if len(parts) < 2 || len(parts) > 3 {
		return time.Time{}, false
	}
	var readings []time.Time
	for _, order := range [][2]string{{parts[0], parts[1]}, {parts[1], parts[0]}} {
		if date, ok := r.dateFrom(order[0], order[1], parts[2:]); ok {
			readings = append(readings, date)
		}
	}
	if len(readings) == 0 {
		return time.Time{}, false
	}
	// A reading a few days back is likelier than one months ahead, and is no deadline.
	distance := func(date time.Time) int {
		const pastPenalty = 4
		days := int(date.Sub(r.today()).Hours() / 24)
		return max(days, -pastPenalty*days)
	}
	return slices.MinFunc(readings, func(a, b time.Time) int { return distance(a) - distance(b) }), true
}

// dateFrom makes a date of digits. years has the year, or is empty.
func (r reader) dateFrom(monthText, dayText string, years []string) (time.Time, bool) {
	month, isMonth := number(monthText, 1, 12)
	dayOfMonth, isDay := number(dayText, 1, 31)
	if !isMonth || !isDay {
		return time.Time{}, false
	}
	date := r.nextDate(time.Month(month), dayOfMonth)
	if len(years) > 0 {
		year, isYear := number(years[0], 0, 2200)
		if len(years[0]) == 2 {
			// The century is the one that puts the year nearest to now.
			year += (r.now.Year() - year + 50) / 100 * 100
		}
		if !isYear || year < 1970 {
			return time.Time{}, false
		}
		date = dateOf(year, time.Month(month), dayOfMonth)
	}
	return date, date.Day() == dayOfMonth
}
