package syntax

import (
	"regexp"
	"slices"
	"strings"

	"github.com/skein/skein/internal/text/analysis"
)

// identifiers match the words that name one thing exactly, wherever they stand in a question. They leave
// out what a person may half remember, or what mail may spell in another way: 4.0.3, X310, 2.4GHz, mid-2020.
var identifiers = regexp.MustCompile(strings.Join([]string{
	`^\S+@\S+\.\S+$`, // an address
	`^\w+://`,        // a link
	`(?i:^\S+\.(?:pdf|docx?|xlsx?|pptx?|od[tsp]|rtf|csv|zip|ics|png|jpe?g))$`, // a document's name
	`\d{6}`,                // 0048213, INV0048213
	`^[A-Z]{2,}[-/_]\d{3}`, // INV-0418
	`^\d+(?:\.\d+){3}`,     // 4.2.0.1
	`^\pL+(?:[-/_]\d+){2}`, // inv-2026-0418
	`\d.* .*\d`,            // DE00 1234 5678, which the scanner has taken as one word
}, "|"))

// shortCode matches a ticket such as OPS-12, and also UTF-8 and COVID-19. So it is an identifier only in
// a query of up to maxLookUpWords.
var shortCode = regexp.MustCompile(`^[A-Z]{2,}-\d+$`)

const maxLookUpWords = 3

var year = regexp.MustCompile(`^(?:19|20)\d\d$`)

// isIdentifier reports whether an unquoted word must be matched exactly.
// size counts the words of the query. One alone is a look-up and not a question,
// so then any word with a digit or a dot in it counts.
func isIdentifier(word string, size int) bool {
	word = strings.TrimFunc(word, func(r rune) bool { return !isWordRune(r) })
	if size == 1 && strings.ContainsAny(word, "0123456789.") && !year.MatchString(word) && !hasUnspacedScript(word) {
		return true
	}
	if size <= maxLookUpWords && shortCode.MatchString(word) {
		return true
	}
	return identifiers.MatchString(word) && !hasUnspacedScript(word)
}

// hasUnspacedScript reports whether a word may be a whole sentence, as it is in Chinese.
func hasUnspacedScript(word string) bool { return strings.ContainsFunc(word, analysis.IsUnspaced) }

// minSpacedDigits is the number of digits from which groups with spaces between them are one code. Two years have eight.
const minSpacedDigits = 9

var spacedCode = regexp.MustCompile(`^(?:` + strings.Join([]string{
	`(?:\+\d{1,3} ?)?\(\d{1,5}\) ?\d+(?:[ -]\d+)*`,                             // (415) 555-0177
	`\+?\d+(?: \d+)+(?:-\d+)+`,                                                 // 415 555-0177
	`\+?[A-Z]{0,2}\d[\dA-Z]{0,7}(?: (?:[A-Z]{4} )?[A-Z]{0,3}\d[\dA-Z]{0,11})+`, // GB29 NWBK 6016, 1Z 999 AA1
}, "|") + `)\b`)

// spacedCodeLength returns the length of the IBAN, telephone or tracking number with which text begins, or 0.
func spacedCodeLength(text string) int {
	code := spacedCode.FindString(text)
	digits := 0
	for _, r := range code {
		if '0' <= r && r <= '9' {
			digits++
		}
	}
	allYears := !slices.ContainsFunc(strings.Fields(code), func(group string) bool { return !year.MatchString(group) })
	if digits < minSpacedDigits || allYears {
		return 0
	}
	return len(code)
}
