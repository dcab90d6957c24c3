package quote

import (
	"slices"
	"strings"
)

// attribution counts the lines of an "On Monday, Ada wrote:", which may be wrapped.
func attribution(lines []line) int {
	const maxWrapped, maxLength = 3, 400
	for n := 1; n <= min(len(lines), maxWrapped); n++ {
		last := lines[n-1]
		if last.blank() || last.quoted && last.text != ">:" && last.text != "> wrote:" || len(last.text) > maxLength {
			break
		}
		below := skipBlank(lines[n:])
		aboveQuote := len(below) > 0 && below[0].quoted
		if !aboveQuote && !hasAnySuffix(last.text, []string{":", "：", "--", " wrote"}) {
			continue
		}
		if n > 1 && !opensAttribution(lines[:n]) {
			continue
		}
		if likely, certain := readAttribution(flatten(lines[:n])); certain || likely && aboveQuote {
			return n
		}
	}
	return 0
}

// opensAttribution reports whether lines[0] is the start of a wrapped
// attribution, and not the author's last line above one.
func opensAttribution(lines []line) bool {
	first := lines[0].text
	digits := countDigits(first)
	dated := hasYear(first) || hasAnyPrefix(first, attributionOpeners) && (digits >= 3 || digits > 0 && strings.Contains(first, ","))
	addressed := strings.HasSuffix(first, "<") || strings.HasSuffix(first, ">") && strings.Contains(first, "@")
	restarts := func(l line) bool { return hasAnyPrefix(l.text, attributionOpeners) || hasYear(l.text) }
	return (dated || addressed) && !slices.ContainsFunc(lines[1:], restarts)
}

// readAttribution judges lower-case text. A likely attribution needs a quote
// below it to count; a certain one has a date as well as a verb or an address.
func readAttribution(text string) (likely, certain bool) {
	const brief = 60
	dated := countDigits(text) >= 5 && (hasYear(text) || strings.Count(text, ":") > 1)
	addressed := strings.Contains(text, "@") || strings.Contains(text, " at ") && strings.Contains(text, "<")
	text, colon := strings.CutSuffix(strings.ReplaceAll(strings.TrimRight(text, "- "), "：", ":"), ":")
	hasVerb := containsAny(text, attributionVerbs)
	endsInVerb := hasAnySuffix(strings.TrimRight(text, ". "), attributionVerbs)
	certain = dated && (endsInVerb && (addressed || hasAnyPrefix(text, attributionOpeners)) ||
		colon && addressed && (hasVerb || strings.HasSuffix(text, ">")))
	likely = certain || endsInVerb && (dated || addressed || len(text) < brief) ||
		colon && (dated && (hasVerb || addressed) || hasVerb && addressed)
	return likely, certain
}

func countDigits(s string) int {
	n := 0
	for i := range len(s) {
		if isDigit(s[i]) {
			n++
		}
	}
	return n
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// hasYear reports whether s holds a number from 1900 to 2099.
func hasYear(s string) bool {
	for number := range strings.FieldsFuncSeq(s, func(r rune) bool { return r < '0' || r > '9' }) {
		if len(number) == 4 && (number[:2] == "19" || number[:2] == "20") {
			return true
		}
	}
	return false
}
