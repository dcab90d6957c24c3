package chatexport

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// A stamp is the date and time that begin a line of a WhatsApp export.
type stamp struct {
	year, first, second   int // day and month, in the order written
	yearFirst             bool
	hour, minute, seconds int
	// frame is the punctuation around the stamp, which is the same all through a file.
	frame string
	// american marks the spellings that mostly go with the month first.
	american bool
}

// The words for the halves of the day, in lower case and without dots and spaces.
var (
	mornings = []string{"am", "vorm", "fm", "öö", "πμ", "ص", "sa", "上午", "凌晨", "清晨", "早上", "午前", "오전"}
	evenings = []string{"pm", "nachm", "em", "ös", "μμ", "م", "ch", "下午", "中午", "傍晚", "晚上", "午後", "오후"}
)

var stampPattern = regexp.MustCompile(`^(\[?)(\d{1,4})([-/.]) ?(\d\d?)[-/.] ?(\d{1,4})\.?` + // the date
	`(?:[,،]? ([\pL.]{1,6},? ?)?|, ?)` + // a word such as "klo"
	`(\d\d?)[:.](\d\d)(?:[:.](\d\d))?` + // the time
	`(?: ?((?i:[ap]\.? ?m|vorm|nachm|[fe]m|ö[ös]|[πμ]\.? ?μ|ص|م|sa|ch)\.?))?` +
	`(\] ?| [-–](?: |$)|: | )`)

// plainRune spells the digits and spaces of any locale in ASCII, and drops direction marks.
func plainRune(r rune) rune {
	switch {
	case r < unicode.MaxASCII:
		return r
	case '٠' <= r && r <= '٩', '۰' <= r && r <= '۹':
		return '0' + r%16
	case '०' <= r && r <= '९':
		return '0' + r - '०'
	case unicode.IsSpace(r):
		return ' '
	case isMark(r):
		return -1
	}
	return r
}

// isMark reports whether r only steers the direction of text, or is a stray byte order mark.
func isMark(r rune) bool { return r == '\ufeff' || unicode.Is(unicode.Bidi_Control, r) }

// cutStamp returns the stamp that begins a line, and what follows it.
func cutStamp(line string) (s stamp, rest string, ok bool) {
	const longest = 96
	m := stampPattern.FindStringSubmatch(strings.Map(plainRune, line[:min(len(line), longest)]))
	if m == nil {
		return stamp{}, "", false
	}
	number := func(i int) int {
		n, _ := strconv.Atoi(m[i]) // 0 for a part that is absent
		return n
	}
	s = stamp{year: number(5), first: number(2), second: number(4), hour: number(7), minute: number(8), seconds: number(9)}
	if len(m[2]) == 4 {
		s.year = number(2)
		s.first = number(4)
		s.second = number(5)
		s.yearFirst = true
	}
	if s.year < 100 {
		s.year += 2000
	}
	s.setHalfOfDay(m[6])
	s.setHalfOfDay(m[10])
	s.frame = m[1] + strings.TrimSpace(m[11])
	s.american = m[3] == "/" && m[2][0] != '0' && m[4][0] != '0' && len(m[5]) == 2
	_, dayFirst := s.in(DayFirst, time.UTC)
	_, monthFirst := s.in(MonthFirst, time.UTC)
	bracketsMatch := (m[1] == "[") == strings.HasSuffix(s.frame, "]")
	return s, skipPlain(line, m[0]), (dayFirst || monthFirst) && bracketsMatch
}

// skipPlain returns line without the start that plainRune turns into prefix.
func skipPlain(line, prefix string) string {
	left := len([]rune(prefix))
	for i, r := range line {
		if left == 0 {
			return line[i:]
		}
		if plainRune(r) >= 0 {
			left--
		}
	}
	return ""
}

var wordMarks = strings.NewReplacer(".", "", ",", "", " ", "")

func (s *stamp) setHalfOfDay(word string) {
	word = strings.ToLower(wordMarks.Replace(word))
	switch {
	case slices.Contains(mornings, word):
		s.hour %= 12
	case slices.Contains(evenings, word):
		s.hour = s.hour%12 + 12
	}
}

// in returns the stamp's time, if there is such a time when it is read in that order.
func (s stamp) in(order Order, zone *time.Location) (time.Time, bool) {
	month := s.first
	day := s.second
	if order == DayFirst && !s.yearFirst {
		month, day = day, month
	}
	midnight := time.Date(s.year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	valid := int(midnight.Month()) == month && midnight.Day() == day && s.hour < 24 && s.minute < 60 && s.seconds <= 60
	return time.Date(s.year, time.Month(month), day, s.hour, s.minute, s.seconds, 0, zone), valid
}

// key is the same in every spelling, zone and order of day and month, so that no id
// changes when the user corrects the zone or the order.
func (s stamp) key() string {
	key := make([]byte, 0, len("2024 12 31 23 59 "))
	for _, n := range []int{s.year, min(s.first, s.second), max(s.first, s.second), s.hour, s.minute} {
		key = append(strconv.AppendInt(key, int64(n), 10), ' ')
	}
	return string(key)
}
