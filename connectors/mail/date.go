package mail

import (
	"slices"
	"strconv"
	"strings"
	"time"
)

// A date outside these years comes from a clock that was never set, or a broken one.
const (
	firstYear = 1971
	lastYear  = 2099
)

// date returns the first believable time among Date, the Received fields from
// the newest down, and received.
func (h header) date(received time.Time) time.Time {
	if t := parseDate(h.get("Date")); believable(t) {
		return t
	}
	for _, hop := range h.Header.Values("Received") {
		if t := parseDate(hop[strings.LastIndexByte(hop, ';')+1:]); believable(t) {
			return t
		}
	}
	if believable(received) {
		return received.UTC()
	}
	return time.Time{}
}

func believable(t time.Time) bool {
	return firstYear <= t.UTC().Year() && t.UTC().Year() <= lastYear
}

var months = strings.Fields("january february march april may june july august september october november december")

// zones gives minutes east of UTC. Names with several meanings, such as IST, are
// left out and read as UTC (RFC 5322, section 4.3).
var zones = map[string]int{
	"est": -300, "edt": -240, "cst": -360, "cdt": -300, "mst": -420, "mdt": -360, "pst": -480, "pdt": -420,
	"eastern": -300, "central": -360, "mountain": -420, "pacific": -480,
	"akst": -540, "akdt": -480, "hst": -600, "adt": -180, "nst": -210, "ndt": -150, "brt": -180,
	"bst": 60, "west": 60, "cet": 60, "met": 60, "mez": 60, "cest": 120, "mest": 120, "mesz": 120,
	"eet": 120, "eest": 180, "sast": 120, "msk": 180, "hkt": 480, "sgt": 480, "jst": 540, "kst": 540,
	"awst": 480, "acst": 570, "acdt": 630, "aest": 600, "aedt": 660, "nzst": 720, "nzdt": 780,
}

// A stamp collects the pieces of a date, which mailers write in any order.
type stamp struct {
	numbers  []string // the day and the year, and the month if it has no name
	month    int
	clock    [3]int // hour, minute and second
	timed    bool   // the clock has been read
	meridiem string
	offset   int  // minutes east of UTC
	numeric  bool // the offset was a number, which outranks a name
}

// parseDate returns the time in UTC, or zero if value names none.
func parseDate(value string) time.Time {
	var s stamp
	for rest := strings.ToLower(value[:min(len(value), maxLine)]); rest != ""; {
		var token string
		switch c := rest[0]; {
		case c == '(':
			token = rest[:commentLength(rest)]
		case (c == '+' || c == '-') && s.timed && !s.numeric:
			token = rest[:1+span(rest[1:], "+-0123456789:")]
			s.setOffset(token)
		case '0' <= c && c <= '9':
			token = s.addNumber(rest)
		case 'a' <= c && c <= 'z':
			token = rest[:span(rest, "abcdefghijklmnopqrstuvwxyz")]
			s.addWord(token)
		default:
			token = rest[:1]
		}
		rest = rest[len(token):]
	}
	return s.time()
}

func (s *stamp) addWord(word string) {
	switch offset, isZone := zones[word]; {
	case word == "am" || word == "pm":
		s.meridiem = word
	case isZone && !s.numeric:
		s.offset = offset
	case (word == "dst" || word == "daylight") && !s.numeric:
		s.offset += 60
	case len(word) >= 3:
		if i := slices.IndexFunc(months, func(m string) bool { return strings.HasPrefix(m, word) }); i >= 0 {
			s.month = i + 1
		}
	}
}

// addNumber takes the number or the time of day that starts rest, and returns it.
func (s *stamp) addNumber(rest string) string {
	n := span(rest, "0123456789")
	if s.timed || !strings.HasPrefix(rest[n:], ":") {
		s.numbers = append(s.numbers, rest[:n])
		return rest[:n]
	}
	token := rest[:span(rest, "0123456789:.")]
	whole, _, _ := strings.Cut(token, ".")
	s.timed = true
	for i, field := range strings.SplitN(whole, ":", 3) {
		s.clock[i] = atoi(field)
	}
	return token
}

// setOffset reads "+0530", "+05:30" or "-5".
func (s *stamp) setOffset(token string) {
	digits := strings.ReplaceAll(strings.TrimLeft(token, "+-"), ":", "")
	hours, minutes := atoi(digits), 0
	if len(digits) > 2 {
		hours, minutes = hours/100, hours%100
	}
	if digits == "" || hours > 14 || minutes > 59 {
		return
	}
	s.offset, s.numeric = hours*60+minutes, true
	if strings.Contains(token, "-") {
		s.offset = -s.offset
	}
}

func (s *stamp) time() time.Time {
	year, month, day := s.day()
	hour, minute, second := s.clock[0], s.clock[1], s.clock[2]
	if s.meridiem == "pm" && hour < 12 {
		hour += 12
	} else if s.meridiem == "am" && hour == 12 {
		hour = 0
	}
	t := time.Date(year, time.Month(month), day, hour, minute, min(second, 59), 0, time.UTC)
	if int(t.Month()) != month || t.Day() != day || t.Hour() != hour || second > 60 {
		return time.Time{}
	}
	return t.Add(-time.Duration(s.offset) * time.Minute)
}

// day orders the numbers. Where only a guess could, as in 3/5/2024, it gives zeros.
func (s *stamp) day() (year, month, day int) {
	n := s.numbers
	switch {
	case s.month > 0 && len(n) >= 2 && len(n[0]) == 4:
		return atoi(n[0]), s.month, atoi(n[1])
	case s.month > 0 && len(n) >= 2:
		return fullYear(n[1]), s.month, atoi(n[0])
	case len(n) < 3:
		return 0, 0, 0
	case len(n[0]) == 4:
		return atoi(n[0]), atoi(n[1]), atoi(n[2])
	case atoi(n[0]) > 12:
		return fullYear(n[2]), atoi(n[1]), atoi(n[0])
	case atoi(n[1]) > 12 || atoi(n[0]) == atoi(n[1]):
		return fullYear(n[2]), atoi(n[0]), atoi(n[1])
	}
	return 0, 0, 0
}

// fullYear widens a year of two or three digits (RFC 5322, section 4.3).
func fullYear(digits string) int {
	switch year := atoi(digits); {
	case year < 50 && len(digits) <= 2:
		return 2000 + year
	case year < 1000:
		return 1900 + year
	default:
		return year
	}
}

// span counts the leading bytes of s that are in set.
func span(s, set string) int { return len(s) - len(strings.TrimLeft(s, set)) }

func atoi(digits string) int {
	n, _ := strconv.ParseUint(digits, 10, 16) // too large a number stays too large
	return int(n)
}
