package deadline

import (
	"slices"
	"strings"
	"time"
)

// A day is a day of the calendar.
type day struct {
	// date is the day's midnight in UTC, where every day has 24 hours.
	date time.Time
	// named is false for the last day of a period, such as "the end of the month".
	named bool
	// end is the index of the token after it.
	end int
}

func dateOf(year int, month time.Month, dayOfMonth int) time.Time {
	return time.Date(year, month, dayOfMonth, 0, 0, 0, 0, time.UTC)
}

func (r reader) today() time.Time { return dateOf(r.now.Date()) }

// dayAt reads a day in any of the forms that people write.
func (r reader) dayAt(i int) (day, bool) {
	i = r.skip(i, "on", "early", "later", "late", "sometime")
	i += r.phraseAt(i, []string{"first thing"})
	for _, read := range []func(int) (day, bool){r.nearDayAt, r.weekdayAt, r.dateAt, r.periodAt} {
		if d, ok := read(i); ok {
			return d, true
		}
	}
	return day{}, false
}

var nearDays = [][]string{
	{"today", "tonight", "this morning", "this afternoon", "this evening", "the end of today", "end of today"},
	//nolint:misspell // People write it so.
	{"tomorrow", "tommorrow", "tomorow", "tommorow", "tmrw", "the end of tomorrow", "end of tomorrow"},
	{"the day after tomorrow", "day after tomorrow"},
}

func (r reader) nearDayAt(i int) (day, bool) {
	for ahead, phrases := range nearDays {
		if length := r.phraseAt(i, phrases); length > 0 {
			return day{date: r.today().AddDate(0, 0, ahead), named: true, end: i + length}, true
		}
	}
	return day{}, false
}

// weekdays start on Monday. "Sat" and "sun" are left out, since they are other words too.
var weekdays = [][]string{
	{"monday", "mon"},
	{"tuesday", "tue", "tues"},
	{"wednesday", "wed"},
	{"thursday", "thu", "thur", "thurs"},
	{"friday", "fri"},
	{"saturday"},
	{"sunday"},
}

// The days after Monday.
const (
	friday = 4
	sunday = 6
)

// inWeek returns a day of this week, or of one so many weeks ahead. A week starts on Monday.
func (r reader) inWeek(weeksAhead, weekday int) time.Time {
	sinceMonday := (int(r.now.Weekday()) + 6) % 7
	return r.today().AddDate(0, 0, 7*weeksAhead+weekday-sinceMonday)
}

// weekdayAt reads "Friday" as the first one after today, and "next Friday" as that of next week.
// In "Friday, March 6" the date counts.
func (r reader) weekdayAt(i int) (day, bool) {
	at := r.skip(i, "this", "next", "coming")
	weekday := slices.IndexFunc(weekdays, func(names []string) bool { return slices.Contains(names, r.word(at)) })
	if weekday < 0 {
		return day{}, false
	}
	if d, ok := r.dateAt(r.skip(at+1, ",")); ok {
		return d, true
	}
	d := day{date: r.inWeek(0, weekday), named: true, end: at + 1}
	week := r.skip(d.end, "of")
	switch {
	case r.word(week+1) == "week" && r.word(week) == "last":
		d.date = r.inWeek(-1, weekday)
		d.end = week + 2
	case r.word(week+1) == "week" && r.word(week) == "next":
		d.date = r.inWeek(1, weekday)
		d.end = week + 2
	case r.word(i) == "next", d.date.Before(r.today()), d.date.Equal(r.today()) && r.word(i) != "this":
		d.date = r.inWeek(1, weekday)
	}
	return d, true
}

// periodAt reads the last day of a period, such as "next week", "the end of the month" or "end of March".
func (r reader) periodAt(i int) (day, bool) {
	at := i + r.phraseAt(i, []string{"the end of", "end of"})
	isEnd := at > i
	ahead := 0
	if r.word(at) == "next" {
		ahead = 1
	}
	isPeriod := isEnd || r.word(at) == "this" || r.word(at) == "next"
	at = r.skip(at, "the", "this", "next")
	d := day{end: at + 1}
	unit := r.word(at)
	if r.word(at+1) == "end" || r.word(at+1) == "-" && r.word(at+2) == "end" {
		isPeriod = true
		isEnd = true
		d.end = r.skip(at+1, "-") + 1
	}
	year, month, _ := r.now.Date()
	switch {
	case unit == "eow", isPeriod && unit == "week":
		d.date = r.inWeek(ahead, friday)
		if d.date.Before(r.today()) {
			d.date = r.inWeek(1, friday)
		}
	case isPeriod && unit == "weekend":
		d.date = r.inWeek(ahead, sunday)
	case unit == "eom", isPeriod && unit == "month":
		d.date = dateOf(year, month+time.Month(ahead)+1, 0)
	case isEnd && unit == "quarter":
		d.date = dateOf(year, (month+2)/3*3+time.Month(3*ahead)+1, 0)
	case isEnd && unit == "year":
		d.date = dateOf(year+ahead, time.December, 31)
	case isEnd && monthOf(unit) != 0:
		d.date = dateOf(r.nextDate(monthOf(unit), 28).Year(), monthOf(unit)+1, 0)
	default:
		return day{}, false
	}
	return d, true
}

var counts = map[string]int{
	"a": 1, "an": 1, "the": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "seven": 7,
	"ten": 10, "fourteen": 14, "thirty": 30,
}

// spanAt reads a time from now, such as "within 24 hours" or "in three business days".
func (r reader) spanAt(i int) (moment, bool) {
	if r.word(i) != "within" && r.word(i) != "in" {
		return moment{}, false
	}
	at := i + 1 + r.phraseAt(i+1, []string{"the next"})
	count, ok := number(r.word(at), 1, 365)
	if !ok {
		count = counts[r.word(at)]
	}
	unit := r.skip(at+1, "business", "working")
	// "Within 30 days of delivery" does not count from now, and "in the week" is no span.
	fromReceipt := r.phraseAt(unit+1, []string{"of receiving this", "of receipt of this"}) > 0
	fromEvent := slices.Contains([]string{"of", "after", "before"}, r.word(unit+1)) && !fromReceipt
	if count == 0 || fromEvent || r.word(i) == "in" && r.word(at) == "the" {
		return moment{}, false
	}
	m := moment{end: unit + 1}
	switch strings.TrimSuffix(r.word(unit), "s") {
	case "minute", "min":
		m.instant = r.now.Add(time.Duration(count) * time.Minute)
	case "hour", "hr":
		m.instant = r.now.Add(time.Duration(count) * time.Hour)
	case "day":
		m.day.date = r.today().AddDate(0, 0, count)
		if unit > at+1 {
			m.day.date = addWorkingDays(r.today(), count)
		}
	case "week":
		m.day.date = r.today().AddDate(0, 0, 7*count)
	case "month":
		m.day.date = r.today().AddDate(0, count, 0)
	default:
		return moment{}, false
	}
	return m, true
}

func addWorkingDays(date time.Time, count int) time.Time {
	for count > 0 {
		date = date.AddDate(0, 0, 1)
		if date.Weekday() != time.Saturday && date.Weekday() != time.Sunday {
			count--
		}
	}
	return date
}
