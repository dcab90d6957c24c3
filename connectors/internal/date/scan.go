package date

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const digits = "0123456789"

var (
	months   = strings.Fields("january february march april may june july august september october november december")
	weekdays = strings.Fields("monday tuesday wednesday thursday friday saturday sunday")
	// fillers are the other words that add nothing to a date.
	fillers = strings.Fields("t at of st nd rd th standard time 年 月 日")
)

// zones gives minutes east of UTC. Names with several usual meanings, such as IST, are left out.
var zones = map[string]int{
	"z": 0, "ut": 0, "utc": 0, "gmt": 0,
	"est": -300, "edt": -240, "cst": -360, "cdt": -300, "mst": -420, "mdt": -360, "pst": -480, "pdt": -420,
	"eastern": -300, "central": -360, "mountain": -420, "pacific": -480,
	"akst": -540, "akdt": -480, "hst": -600, "adt": -180, "nst": -210, "ndt": -150, "brt": -180,
	"bst": 60, "west": 60, "cet": 60, "met": 60, "mez": 60, "cest": 120, "mest": 120, "mesz": 120,
	"eet": 120, "eest": 180, "sast": 120, "msk": 180, "hkt": 480, "sgt": 480, "jst": 540, "kst": 540,
	"awst": 480, "acst": 570, "acdt": 630, "aest": 600, "aedt": 660, "nzst": 720, "nzdt": 780,
}

// scan collects the parts of a date, which may come in any order.
func scan(text string) *parts {
	p := &parts{}
	afterDayPart := false
	for rest := strings.ToLower(text); rest != ""; {
		dayParts := p.dayParts()
		first, length := utf8.DecodeRuneInString(rest)
		switch {
		case first == '(' || first == '[':
			length = commentLength(rest)
		case first == '-' && afterDayPart && dayParts < 3: // as in "09:00 25-03-2024"
		case (first == '+' || first == '-') && p.hasClock && !p.hasOffset:
			length = 1 + span(rest[1:], "+-:"+digits)
			p.setOffset(rest[:length])
		case '0' <= first && first <= '9':
			length = p.addNumber(rest)
		case strings.HasPrefix(rest, "a.m") || strings.HasPrefix(rest, "p.m"):
			length = len("a.m")
			p.meridiem = rest[:1] + "m"
		case unicode.IsLetter(first):
			length = len(rest) - len(strings.TrimLeftFunc(rest, unicode.IsLetter))
			p.addWord(rest[:length])
		}
		afterDayPart = p.dayParts() > dayParts
		rest = rest[length:]
	}
	return p
}

func (p *parts) addWord(word string) {
	abbreviated := func(name string) bool { return len(word) >= 3 && strings.HasPrefix(name, word) }
	offset, isZone := zones[word]
	switch {
	case word == "am" || word == "pm":
		p.meridiem = word
	case isZone:
		if !p.hasZone {
			p.offset = offset
			p.hasZone = true
		}
	case word == "dst" || word == "daylight":
		if p.hasZone && !p.hasOffset {
			p.offset += 60
		}
	case slices.ContainsFunc(months, abbreviated):
		p.month = slices.IndexFunc(months, abbreviated) + 1
	case !slices.ContainsFunc(weekdays, abbreviated) && !slices.Contains(fillers, word):
		p.hasUnknownWord = true
	}
}

// addNumber takes the number or the time of day that starts rest, and returns its length.
func (p *parts) addNumber(rest string) int {
	n := span(rest, digits)
	if p.hasClock || !strings.HasPrefix(rest[n:], ":") {
		if len(p.numbers) == 0 {
			p.dotted = strings.HasPrefix(rest[n:], ".")
		}
		p.numbers = append(p.numbers, rest[:n])
		return n
	}
	n = span(rest, digits+":")
	fields := strings.SplitN(rest[:n], ":", len(p.clock))
	for i, field := range fields {
		p.clock[i] = number(field)
	}
	p.hasClock = true
	if len(fields) < len(p.clock) || span(rest[n:], ".,") != 1 {
		return n
	}
	fraction := rest[n+1:]
	fraction = fraction[:span(fraction, digits)]
	p.nanoseconds = nanoseconds(fraction)
	return n + 1 + len(fraction)
}

// setOffset reads "+0530", "+05:30" or "-5".
func (p *parts) setOffset(token string) {
	value := strings.ReplaceAll(strings.TrimLeft(token, "+-"), ":", "")
	if value == "" {
		return
	}
	hours := number(value)
	minutes := 0
	if len(value) > 2 {
		minutes = hours % 100
		hours /= 100
	}
	if hours > 14 || minutes > 59 {
		p.hasUnknownWord = true
		return
	}
	p.offset = hours*60 + minutes
	if strings.Contains(token, "-") {
		p.offset = -p.offset
	}
	p.hasZone = true
	p.hasOffset = true
}

// span counts the leading bytes of s that are in set.
func span(s, set string) int { return len(s) - len(strings.TrimLeft(s, set)) }

// commentLength measures the text in brackets that starts s. Brackets nest.
func commentLength(s string) int {
	depth := 0
	for i, r := range s {
		switch r {
		case '(', '[':
			depth++
		case ')', ']':
			depth--
		}
		if depth == 0 {
			return i + 1
		}
	}
	return len(s)
}
