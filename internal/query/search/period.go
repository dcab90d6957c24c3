package search

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A period is the time that a question speaks of. It includes from and excludes to. The zero period is empty.
type period struct{ from, to time.Time }

func lasting(from time.Time, years, months, days int) period {
	return period{from, from.AddDate(years, months, days)}
}

func (p period) contains(t time.Time) bool { return !t.Before(p.from) && t.Before(p.to) }

// String returns the period's days, as in "from 2026-03-01 to 2026-03-31".
func (p period) String() string {
	first := p.from.Format(time.DateOnly)
	last := p.to.Add(-time.Second).Format(time.DateOnly)
	if first == last {
		return "on " + first
	}
	return "from " + first + " to " + last
}

// boundedBy returns the time "before", "after" or "since" the period.
func (p period) boundedBy(preposition string, now time.Time) period {
	switch strings.ToLower(preposition) {
	case "before":
		return period{time.Unix(0, 0).In(now.Location()), p.from}
	case "after":
		return period{p.to, now.AddDate(1, 0, 0)}
	}
	return period{p.from, now.AddDate(1, 0, 0)}
}

// words returns the date words that every message of the period is indexed under: "March 2026"
// within one month, "2026" within one year, and otherwise none.
func (p period) words() string {
	last := p.to.Add(-time.Second)
	switch {
	case p.from.Year() != last.Year():
		return ""
	case p.from.Month() != last.Month():
		return last.Format("2006")
	}
	return p.from.Format("January 2006")
}

const (
	month = `(jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)`
	year  = `((?:19|20)\d\d)`
)

var (
	isoDay     = regexp.MustCompile(`\b` + year + `-\d\d-\d\d\b`)
	datedMonth = regexp.MustCompile(`(?i)\b` + month + `\.?(?: \d\d?(?:st|nd|rd|th)?)?,?(?: of)? ` + year + `\b`)
	// Alone, "may" and "march" are verbs, and 2024 may be any number, so those need a preposition.
	namedYear    = regexp.MustCompile(`(?i)\b(?:in|during|before|after|since) ` + year + `\b`)
	undatedMonth = regexp.MustCompile(`(?i)\b(in|during|last|this|before|after|since) ` + month + `\b`)
	// In mid-sentence these must be in lower case. With a capital they are part of a name, as in "USA Today".
	relativeTime = regexp.MustCompile(`(?:\b(?:last|this)|^(?:Last|This)) (?:week|month|year)\b|\b(?:yesterday|today)\b|^(?:Yesterday|Today)\b`)
	bounded      = regexp.MustCompile(`(?i)\b(before|after|since) `)
)

// cutPeriod finds the period that an English question names, counting from now in its zone. It also
// returns the question without the words that messages of that period would not have, such as "last week".
func cutPeriod(question string, now time.Time) (period, string) {
	named, phrase, kept := findPeriod(question, now)
	if phrase == "" {
		return period{}, question
	}
	start := strings.Index(question, phrase)
	end := start + len(phrase)
	// "before", "after" or "since" may be the phrase's first word, or stand just before it.
	for _, match := range bounded.FindAllStringSubmatchIndex(question[:end], -1) {
		if match[0] == start || match[1] == start {
			preposition := question[match[2]:match[3]]
			return named.boundedBy(preposition, now), question[:match[0]] + question[end:]
		}
	}
	return named, question[:start] + kept + question[end:]
}

// findPeriod returns a period, the phrase that names it, and the words to search for in place of
// the phrase: "in March" for "last March", and none for "yesterday". The phrase is empty if there is no period.
func findPeriod(question string, now time.Time) (_ period, phrase, kept string) {
	if phrase := isoDay.FindString(question); phrase != "" {
		if day, err := time.ParseInLocation(time.DateOnly, phrase, now.Location()); err == nil {
			return lasting(day, 0, 0, 1), phrase, phrase
		}
	}
	if m := datedMonth.FindStringSubmatch(question); m != nil {
		year, _ := strconv.Atoi(m[2])
		return lasting(firstOf(year, monthOf(m[1]), now), 0, 1, 0), m[0], m[0]
	}
	if m := namedYear.FindStringSubmatch(question); m != nil {
		year, _ := strconv.Atoi(m[1])
		return lasting(firstOf(year, time.January, now), 1, 0, 0), m[0], m[0]
	}
	if m := undatedMonth.FindStringSubmatch(question); m != nil {
		year := now.Year()
		named := monthOf(m[2])
		if named > now.Month() || named == now.Month() && strings.EqualFold(m[1], "last") {
			year--
		}
		return lasting(firstOf(year, named, now), 0, 1, 0), m[0], "in " + named.String()
	}
	phrase = relativeTime.FindString(question)
	return relativePeriod(strings.Fields(strings.ToLower(phrase)), now), phrase, ""
}

// relativePeriod reads the lower-case words of a match of [relativeTime].
func relativePeriod(words []string, now time.Time) period {
	day := time.Date(now.Year(), now.Month(), now.Day(), 0, 0, 0, 0, now.Location())
	back := 0
	if slices.Contains(words, "last") || slices.Contains(words, "yesterday") {
		back = -1
	}
	switch {
	case slices.Contains(words, "week"):
		monday := day.AddDate(0, 0, -int(day.Weekday()+6)%7)
		return lasting(monday.AddDate(0, 0, 7*back), 0, 0, 7)
	case slices.Contains(words, "month"):
		return lasting(firstOf(now.Year(), now.Month(), now).AddDate(0, back, 0), 0, 1, 0)
	case slices.Contains(words, "year"):
		return lasting(firstOf(now.Year()+back, time.January, now), 1, 0, 0)
	}
	return lasting(day.AddDate(0, 0, back), 0, 0, 1)
}

// firstOf returns the start of a month in now's zone.
func firstOf(year int, month time.Month, now time.Time) time.Time {
	return time.Date(year, month, 1, 0, 0, 0, 0, now.Location())
}

func monthOf(name string) time.Month {
	t, _ := time.Parse("Jan", name[:3])
	return t.Month()
}
