// Package date reads dates as people and programs write them.
package date

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

var (
	errNoDate        = errors.New("is not a date")
	errAmbiguousDate = errors.New("is ambiguous")
)

var (
	unixTime = regexp.MustCompile(`^(\d{9,10})(?:\.(\d+)|(\d{3}|\d{6}|\d{9})(?:\.0+)?)?$`)
	// clock and offset match lower-case text.
	clock      = regexp.MustCompile(`t?(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?(?: ?([ap])\.?m\b\.?)?`)
	offset     = regexp.MustCompile(`(?:^|\s)(?:gmt|utc)?([+-])(\d\d?):?(\d\d)?\b`)
	comment    = regexp.MustCompile(`\(.*\)|\[.*\]`)
	dateTokens = regexp.MustCompile(`\d+|\pL+`)
	dottedDate = regexp.MustCompile(`\d\. ?\d\d?\. ?\d{4}`)
)

// zoneHours holds the zone names of RFC 5322, and others with one meaning only.
var zoneHours = map[string]int{
	"z": 0, "ut": 0, "utc": 0, "gmt": 0, "cet": 1, "cest": 2, "eet": 2, "eest": 3, "jst": 9,
	"est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7,
}

// Parse reads a date in any spelling that has one meaning. No zone means UTC.
func Parse(text string) (time.Time, error) { return ParseIn(text, time.UTC) }

// ParseIn is [Parse] with another zone for a date that names none. The result is in UTC.
func ParseIn(text string, local *time.Location) (time.Time, error) {
	text = strings.Join(strings.Fields(text), " ")
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "20060102T150405Z0700", "20060102T150405", "20060102150405", "20060102"} {
		if t, err := time.ParseInLocation(layout, text, local); err == nil {
			return t.UTC(), nil
		}
	}
	if m := unixTime.FindStringSubmatch(text); m != nil {
		return time.Unix(int64(number(m[1])), int64(nanoseconds(m[2]+m[3]))).UTC(), nil
	}
	return parseSpelledDate(comment.ReplaceAllString(strings.ToLower(text), ""), local)
}

// parseSpelledDate takes the time of day and the offset out of text, which
// leaves the day.
func parseSpelledDate(text string, local *time.Location) (time.Time, error) {
	var sinceMidnight time.Duration
	var zone *time.Duration
	if at := clock.FindStringIndex(text); at != nil {
		var ok bool
		if sinceMidnight, ok = clockTime(clock.FindStringSubmatch(text)); !ok {
			return time.Time{}, errNoDate
		}
		before, after := text[:at[0]], text[at[1]:]
		if m := offset.FindStringSubmatch(after); m != nil {
			zone = new(time.Duration(number(m[1]+"1")*(number(m[2])*60+number(m[3]))) * time.Minute)
			after = strings.Replace(after, m[0], " ", 1)
		}
		text = before + " " + after
	}
	day, zone, err := parseDay(text, zone)
	if err != nil {
		return time.Time{}, err
	}
	t := day.Add(sinceMidnight)
	if zone != nil {
		return t.Add(-*zone), nil
	}
	return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), local).UTC(), nil
}

func clockTime(m []string) (time.Duration, bool) {
	hour, minute, second := number(m[1]), number(m[2]), number(m[3])
	valid := hour < 24 && minute < 60 && second <= 60
	switch m[5] {
	case "a":
		hour, valid = hour%12, valid && hour <= 12
	case "p":
		hour = hour%12 + 12
	}
	return time.Duration((hour*60+minute)*60+second)*time.Second + time.Duration(nanoseconds(m[4])), valid
}

// parseDay returns the midnight that starts a day, and its zone. An offset, if there
// is one, overrules a zone's name.
func parseDay(text string, zone *time.Duration) (time.Time, *time.Duration, error) {
	var numbers []string
	month := 0
	for _, token := range dateTokens.FindAllString(text, -1) {
		hours, isZone := zoneHours[token]
		switch {
		case token[0] <= '9':
			numbers = append(numbers, token)
		case month == 0 && monthNumber(token) > 0:
			month = monthNumber(token)
		case isZone:
			zone = cmp.Or(zone, new(time.Duration(hours)*time.Hour))
		case zone == nil && !isFiller(token):
			return time.Time{}, nil, errNoDate
		}
	}
	year, month, day, err := orderDay(numbers, month, dottedDate.MatchString(text))
	if err != nil {
		return time.Time{}, nil, err
	}
	t := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	if t.Day() != day || int(t.Month()) != month {
		return time.Time{}, nil, errNoDate
	}
	return t, zone, nil
}

// orderDay decides which number is which. Only a year of four digits is sure to
// be one, and only with dots does the day always come first.
func orderDay(numbers []string, namedMonth int, dotted bool) (year, month, day int, err error) {
	if namedMonth > 0 && len(numbers) != 2 || namedMonth == 0 && len(numbers) != 3 {
		return 0, 0, 0, errNoDate
	}
	first, second, last := number(numbers[0]), number(numbers[1]), number(numbers[len(numbers)-1])
	switch {
	case len(numbers[0]) == 4:
		return first, cmp.Or(namedMonth, second), last, nil
	case len(numbers[len(numbers)-1]) != 4:
		return 0, 0, 0, errAmbiguousDate
	case namedMonth > 0:
		return last, namedMonth, first, nil
	case dotted && second <= 12 || first > 12 || first == second:
		return last, second, first, nil
	case second > 12:
		return last, first, second, nil
	}
	return 0, 0, 0, errAmbiguousDate
}

func monthNumber(word string) int {
	for m := time.January; m <= time.December; m++ {
		if abbreviates(word, m.String()) {
			return int(m)
		}
	}
	return 0
}

// isFiller reports whether a word adds nothing to a date.
func isFiller(word string) bool {
	for d := time.Sunday; d <= time.Saturday; d++ {
		if abbreviates(word, d.String()) {
			return true
		}
	}
	return slices.Contains([]string{"at", "of", "st", "nd", "rd", "th", "年", "月", "日"}, word)
}

func abbreviates(word, name string) bool {
	return len(word) >= 3 && len(word) <= len(name) && strings.EqualFold(word, name[:len(word)])
}

// number is 0 for a part that is absent.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

func nanoseconds(fraction string) int { return number((fraction + "000000000")[:9]) }
