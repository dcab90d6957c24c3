package extract

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A model may spell a value otherwise than the message does: "Sept" as "September", "$50k" as "$50,000", "EUR" as "€".

var (
	smallNumbers = strings.Fields("zero one two three four five six seven eight nine ten eleven twelve")
	// "One" is left out, since it is more often a pronoun.
	numberPattern = regexp.MustCompile(`(?i)(\pN+(?:[.,]\pN+)*|\b(?:` + strings.Join(smallNumbers[2:], "|") + `)\b)` +
		`(?:\s?(%|(?:percent|k|thousand|mm?|million|bn|billion)\b))?`)
	thousands = regexp.MustCompile(`,(\d{3})\b`)
	exponents = map[string]string{"k": "e3", "thousand": "e3", "m": "e6", "mm": "e6", "million": "e6", "bn": "e9", "billion": "e9"}

	currencyPattern = regexp.MustCompile(`(?i)[$€£¥]|\b(?:usd|dollars?|eur|euros?|gbp|jpy|yen)\b`)
	currencySigns   = map[string]string{"usd": "$", "dollar": "$", "eur": "€", "euro": "€", "gbp": "£", "jpy": "¥", "yen": "¥"}

	shortMonth = regexp.MustCompile(`\b(?:Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sept?|Oct|Nov|Dec)\b`)
)

// plain returns a text with its numbers, currencies and months each in one spelling.
func plain(text string) string {
	text = numberPattern.ReplaceAllStringFunc(text, plainNumber)
	text = currencyPattern.ReplaceAllStringFunc(text, func(name string) string {
		if sign, ok := currencySigns[strings.TrimSuffix(strings.ToLower(name), "s")]; ok {
			return sign
		}
		return name
	})
	return shortMonth.ReplaceAllStringFunc(text, func(short string) string {
		date, _ := time.Parse("Jan", short[:3]) // The pattern matches only months.
		return date.Month().String()
	})
}

func plainNumber(written string) string {
	match := numberPattern.FindStringSubmatch(strings.ToLower(written))
	if match == nil {
		return written
	}
	number := strings.TrimSuffix(thousands.ReplaceAllString(match[1], "$1"), ".00")
	if value := slices.Index(smallNumbers, number); value >= 0 {
		number = strconv.Itoa(value)
	}
	switch unit := match[2]; unit {
	case "":
		return number
	case "%", "percent":
		return number + "%"
	default:
		value, err := strconv.ParseFloat(number+exponents[unit], 64)
		if err != nil {
			return written
		}
		return strconv.FormatFloat(value, 'f', -1, 64)
	}
}

// numbersIn returns a text's numbers and currency signs, each in one spelling.
func numbersIn(text string) []string {
	text = plain(text)
	return append(numberPattern.FindAllString(text, -1), currencyPattern.FindAllString(text, -1)...)
}

var (
	datedYear = regexp.MustCompile(`\b((?:January|February|March|April|May|June|July|August|September|October|November|December|Q\d)` +
		`(?: \d\d?(?:st|nd|rd|th)?)?),? (\d{4})\b`)
	otherYear = regexp.MustCompile(`(?i)\b(?:(?:19|20)\d\d|(?:next|last) year)\b`)
)

// withoutOwnYear takes the year out of a statement's dates, if it is the message's own and the passage names none.
func (c citation) withoutOwnYear(statement string) string {
	if otherYear.MatchString(c.passage()) {
		return statement
	}
	year := strconv.Itoa(c.Date.In(c.SendersZone()).Year())
	return datedYear.ReplaceAllStringFunc(plain(statement), func(date string) string { return strings.TrimSuffix(date, " "+year) })
}
