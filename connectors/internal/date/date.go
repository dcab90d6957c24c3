// Package date reads dates as people, programs and mailers write them.
package date

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var (
	errNoDate        = errors.New("is not a date")
	errAmbiguousDate = errors.New("is ambiguous")
)

// Parse reads a date in any spelling that has one meaning. No zone means UTC.
func Parse(text string) (time.Time, error) { return ParseIn(text, time.UTC) }

// ParseIn is [Parse] with another zone for a date that names none. The result is in UTC.
func ParseIn(text string, local *time.Location) (time.Time, error) {
	if t, ok := parseMachineDate(text, local); ok {
		return t, nil
	}
	p := scan(text)
	t, err := p.time(local)
	if err != nil {
		return time.Time{}, err
	}
	if err := p.checkCertain(); err != nil {
		return time.Time{}, err
	}
	return t, nil
}

// Offset returns how far ahead of UTC the zone is that a date names, or 0 if it names none.
func Offset(text string) time.Duration { return time.Duration(scan(text).offset) * time.Minute }

// Salvage is [Parse] for a mail's header, which the user cannot correct. It ignores what it
// does not know, such as a zone name with several meanings (RFC 5322, section 4.3).
// It returns the zero time if text names no day.
func Salvage(text string) time.Time {
	if t, ok := parseMachineDate(text, time.UTC); ok {
		return t
	}
	t, _ := scan(text).time(time.UTC)
	return t
}

var (
	machineLayouts = []string{time.RFC3339, "20060102T150405Z0700", "20060102T150405", "20060102150405", "20060102"}
	unixTime       = regexp.MustCompile(`^(\d{9,10})(?:\.(\d+)|(\d{3}|\d{6}|\d{9})(?:\.0+)?)?$`)
)

// parseMachineDate reads RFC 3339, and the spellings whose digits run together.
func parseMachineDate(text string, local *time.Location) (time.Time, bool) {
	text = strings.TrimSpace(text)
	if strings.Contains(text, " ") {
		return time.Time{}, false
	}
	for _, layout := range machineLayouts {
		if t, err := time.ParseInLocation(layout, text, local); err == nil {
			return t.UTC(), true
		}
	}
	m := unixTime.FindStringSubmatch(text)
	if m == nil {
		return time.Time{}, false
	}
	seconds, _ := strconv.ParseInt(m[1], 10, 64) // ten digits cannot fail
	return time.Unix(seconds, int64(nanoseconds(m[2]+m[3]))).UTC(), true
}

// number converts digits. It returns 0 for none, and the largest int32 on overflow.
func number(digits string) int {
	n, _ := strconv.ParseUint(digits, 10, 31)
	return int(n)
}

func nanoseconds(fraction string) int { return number((fraction + "000000000")[:9]) }
