package extract

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/skein/skein/internal/text/request"
)

// A statement may have all of a message's words and still say the opposite, or be surer than the message is.

// keepsSense reports whether a statement denies, doubts and asserts what the message does.
func (c citation) keepsSense(statement string) bool {
	clauses := clausesOf(c.sentences...)
	held := holding(clauses, statement)
	return !c.asks(clauses, held) &&
		!drops(negation, clauses, statement) && !addsDenial(clauses, statement) &&
		!drops(doubt, clauses, statement) && !dropsCondition(clauses, held, statement) &&
		!reverses(strings.Join(held, ", "), statement)
}

// asks reports whether a passage asks what its held clauses say. In "It costs $40, can you pay?" the first is no question.
func (c citation) asks(clauses, held []string) bool {
	if !strings.HasSuffix(c.passage(), "?") || len(clauses) == 0 {
		return false
	}
	isQuestion := func(clause string) bool { return request.WordsOf(clause+"?").Form() >= request.Question }
	last := clauses[len(clauses)-1]
	return slices.Contains(held, last) || !isQuestion(last) || slices.ContainsFunc(held, isQuestion)
}

var (
	negation = regexp.MustCompile(`(?i)\b(?:not|no|never|cannot|unable|neither|nor|stopped|ceased|nicht|kein\w*|pas)\b|n['’]t\b`)
	doubt    = regexp.MustCompile(`\bmay\b|(?i:\b(?:if|unless|whether|might|could|maybe|perhaps|probably|possibly|likely|` +
		`considering|hope\w*|rumou?r\w*)\b)`)
	condition = regexp.MustCompile(`(?i)\b(?:if|unless|provided that|as long as)\b`)
	// idioms neither deny nor doubt.
	idioms = regexp.MustCompile(`(?i)\b(?:no (?:problem|worries|doubt)|not only|no\.? #?\d{3,}|no\. \d+|hope (?:you|this|all))\b`)
)

// qualify splits a clause at a qualifier's first word. The word governs the rest.
func qualify(qualifier *regexp.Regexp, clause string) (before, governed string) {
	blanked := idioms.ReplaceAllStringFunc(clause, func(idiom string) string { return strings.Repeat(" ", len(idiom)) })
	at := qualifier.FindStringIndex(blanked)
	if at == nil {
		return clause, ""
	}
	return clause[:at[0]], clause[at[0]:]
}

func isQualified(qualifier *regexp.Regexp, text string) bool {
	_, governed := qualify(qualifier, text)
	return governed != ""
}

// drops reports whether a statement says plainly a word that the clauses have only under a qualifier.
func drops(qualifier *regexp.Regexp, clauses []string, statement string) bool {
	var free, governed []string
	for _, clause := range clauses {
		before, rest := qualify(qualifier, clause)
		free = append(free, before)
		governed = append(governed, rest)
	}
	qualified := termsBeyond(strings.Join(governed, "\n"), strings.Join(free, "\n"))
	return slices.ContainsFunc(clausesOf(statement), func(clause string) bool {
		return !isQualified(qualifier, clause) && sharesTerm(clause, qualified)
	})
}

// addsDenial reports whether a statement denies a word that stands only in clauses without a denial.
func addsDenial(clauses []string, statement string) bool {
	var asserting, denying string
	for _, clause := range clauses {
		if isQualified(negation, clause) {
			denying += clause + "\n"
		} else {
			asserting += clause + "\n"
		}
	}
	asserted := termsBeyond(asserting, denying)
	return slices.ContainsFunc(clausesOf(statement), func(clause string) bool {
		_, denied := qualify(negation, clause)
		return denied != "" && (denying == "" || sharesTerm(denied, asserted))
	})
}

// dropsCondition reports whether a statement lacks the "if" that opens the passage or stands in a held clause.
func dropsCondition(clauses, held []string, statement string) bool {
	if len(clauses) == 0 || condition.MatchString(statement) || doubt.MatchString(statement) {
		return false
	}
	before, _ := qualify(condition, clauses[0])
	return before == "" || slices.ContainsFunc(held, condition.MatchString)
}

var refusals = sync.OnceValue(func() map[string]bool { return termsOf("reject refuse decline deny cancel veto") })

// opposites are the pairs of meanings that work mail most often turns on.
var opposites = sync.OnceValue(func() [][2]map[string]bool {
	return [][2]map[string]bool{
		{termsOf("approve accept agree confirm"), refusals()},
		{termsOf("rise rose raise increase grow grew higher"), termsOf("fall fell cut decrease drop reduce lower")},
		{termsOf("open start begin"), termsOf("close end")},
		{termsOf("buy bought"), termsOf("sell sold")},
		{termsOf("win won"), termsOf("lose lost")},
		{termsOf("join hire"), termsOf("leave left fire")},
		{termsOf("before"), termsOf("after")},
		{termsOf("include"), termsOf("exclude")},
	}
})

// reverses reports whether a statement has put a word's opposite in its place, or has left a refusal out.
func reverses(said, statement string) bool {
	if sharesTerm(said, refusals()) && !sharesTerm(statement, refusals()) && !isQualified(negation, statement) {
		return true
	}
	swaps := func(from, to map[string]bool) bool {
		return sharesTerm(said, from) && !sharesTerm(said, to) && sharesTerm(statement, to) && !sharesTerm(statement, from)
	}
	return slices.ContainsFunc(opposites(), func(pair [2]map[string]bool) bool {
		return swaps(pair[0], pair[1]) || swaps(pair[1], pair[0])
	})
}
