package recall

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A period is the time that a question speaks of. The zero period holds no moment.
type period struct{ from, to time.Time }

func (p period) holds(t time.Time) bool { return !t.Before(p.from) && t.Before(p.to) }

var months = strings.Fields("january february march april may june july august september october november december")

var (
	month = `(` + strings.Join(months, "|") + `)`
	// Alone, "may" and "march" are verbs, and 2024 may be any number, so those need a preposition.
	datedMonth    = regexp.MustCompile(`(?i)\b` + month + `(?: \d\d?(?:st|nd|rd|th)?)?,?(?: of)? ((?:19|20)\d\d)\b`)
	undatedMonth  = regexp.MustCompile(`(?i)\b(in|during|last|this) ` + month + `\b`)
	namedYear     = regexp.MustCompile(`(?i)\b(?:in|during) ((?:19|20)\d\d)\b`)
	relativeStint = regexp.MustCompile(`(?i)\b(?:(last|this) (week|month|year)|yesterday|today)\b`)
)

// when finds the period that an English question names, counting from now in UTC. It also
// returns the question without the words that mean something only on the day of asking.
func when(question string, now time.Time) (period, string) {
	now = now.UTC()
	day := now.Truncate(24 * time.Hour)
	start := func(year int, month time.Month) time.Time { return time.Date(year, month, 1, 0, 0, 0, 0, time.UTC) }
	lasting := func(from time.Time, years, months, days int) period {
		return period{from, from.AddDate(years, months, days)}
	}
	monthOf := func(name string) time.Month { return time.Month(1 + slices.Index(months, strings.ToLower(name))) }

	if m := datedMonth.FindStringSubmatch(question); m != nil {
		year, _ := strconv.Atoi(m[2])
		return lasting(start(year, monthOf(m[1])), 0, 1, 0), question
	}
	if m := namedYear.FindStringSubmatch(question); m != nil {
		year, _ := strconv.Atoi(m[1])
		return lasting(start(year, time.January), 1, 0, 0), question
	}
	if m := undatedMonth.FindStringSubmatch(question); m != nil {
		year, named := now.Year(), monthOf(m[2])
		if named > now.Month() || named == now.Month() && strings.EqualFold(m[1], "last") {
			year--
		}
		return lasting(start(year, named), 0, 1, 0), strings.Replace(question, m[0], "in "+m[2], 1)
	}
	m := relativeStint.FindStringSubmatch(question)
	if m == nil {
		return period{}, question
	}
	back, rest := 0, strings.Replace(question, m[0], "", 1)
	if strings.EqualFold(m[1], "last") || strings.EqualFold(m[0], "yesterday") {
		back = -1
	}
	if !hasTerms(rest) {
		rest = question
	}
	switch strings.ToLower(m[2]) {
	case "week":
		return lasting(day.Truncate(7*24*time.Hour).AddDate(0, 0, 7*back), 0, 0, 7), rest // Time's weeks begin on Mondays.
	case "month":
		return lasting(start(now.Year(), now.Month()).AddDate(0, back, 0), 0, 1, 0), rest
	case "year":
		return lasting(start(now.Year()+back, time.January), 1, 0, 0), rest
	}
	return lasting(day.AddDate(0, 0, back), 0, 0, 1), rest
}
