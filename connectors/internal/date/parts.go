package date

import "time"

// parts are the pieces of a date that [scan] has found.
type parts struct {
	numbers []string // the day and the year, and the month if it has no name
	dotted  bool     // a dot follows the first of them
	month   int      // if it has a name

	hasClock    bool
	clock       [3]int // hour, minute and second
	nanoseconds int
	meridiem    string

	hasZone   bool
	hasOffset bool // the zone was a number, which outranks a name
	offset    int  // minutes east of UTC

	hasUnknownWord bool
}

// dayParts counts what has been found of the year, the month and the day.
func (p *parts) dayParts() int { return len(p.numbers) + min(p.month, 1) }

// time returns the moment in UTC. local is the zone of a date that names none.
func (p *parts) time(local *time.Location) (time.Time, error) {
	year, month, day, err := p.day()
	if err != nil {
		return time.Time{}, err
	}
	hour := p.clock[0]
	minute := p.clock[1]
	second := p.clock[2]
	if p.meridiem == "pm" && hour < 12 {
		hour += 12
	} else if p.meridiem == "am" && hour == 12 {
		hour = 0
	}
	midnight := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	if int(midnight.Month()) != month || midnight.Day() != day || hour > 23 || minute > 59 || second > 60 {
		return time.Time{}, errNoDate
	}
	if p.hasZone {
		local = time.FixedZone("", p.offset*60)
	}
	second = min(second, 59) // a leap second
	return time.Date(year, time.Month(month), day, hour, minute, second, p.nanoseconds, local).UTC(), nil
}

// day decides which number is the year, the month and the day. 03.04.2024 is the third of
// April, since the day comes first wherever dots are used, but 03/04/2024 is ambiguous.
func (p *parts) day() (year, month, day int, err error) {
	if p.dayParts() < 3 {
		return 0, 0, 0, errNoDate
	}
	n := p.numbers
	first := number(n[0])
	second := number(n[1])
	switch {
	case p.month > 0 && len(n[0]) == 4:
		return first, p.month, second, nil
	case p.month > 0:
		return fullYear(n[1]), p.month, first, nil
	case len(n[0]) == 4:
		return first, second, number(n[2]), nil
	case p.dotted && second <= 12 || first > 12 || first == second:
		return fullYear(n[2]), second, first, nil
	case second > 12:
		return fullYear(n[2]), first, second, nil
	}
	return 0, 0, 0, errAmbiguousDate
}

// fullYear widens a year of two or three digits (RFC 5322, section 4.3).
func fullYear(digits string) int {
	year := number(digits)
	switch {
	case year < 50 && len(digits) <= 2:
		return 2000 + year
	case year < 1000:
		return 1900 + year
	}
	return year
}

// checkCertain returns an error if reading the parts as a date takes a guess.
func (p *parts) checkCertain() error {
	// An unknown word may be the zone, unless a number gives that.
	if p.dayParts() > 3 || p.hasUnknownWord && !p.hasOffset {
		return errNoDate
	}
	hasFullYear := len(p.numbers[0]) == 4 || len(p.numbers[len(p.numbers)-1]) == 4
	isMailDate := p.month > 0 && p.hasClock
	if !hasFullYear && !isMailDate {
		return errAmbiguousDate
	}
	return nil
}
