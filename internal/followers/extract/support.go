package extract

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/text/analysis"
)

// A true quote can be given for a false statement. These checks compare the words of the two. They cannot
// prove that the statement follows, but they stop one that has a name, a number or a certainty of its own.

// supports reports whether a citation bears a statement out. others are the prompt's other messages.
func (c citation) supports(statement, kind string, others []part) bool {
	return !strings.HasSuffix(c.passage(), "?") &&
		c.hasNumbersOf(statement) &&
		c.hasWordsOf(statement, kind) &&
		c.isAsSureAs(statement) &&
		!c.borrows(statement, others)
}

// hasNumbersOf also looks in the whole sentence, since a quote may end in the middle of "5 million".
func (c citation) hasNumbersOf(statement string) bool {
	quoted := numbersIn(c.quote)
	written := numbersIn(c.passage())
	for _, number := range numbersIn(statement) {
		if !slices.Contains(quoted, number) || !slices.Contains(written, number) {
			return false
		}
	}
	return true
}

var (
	smallNumbers = strings.Fields("zero one two three four five six seven eight nine ten eleven twelve")
	// "One" is left out, since it is more often a pronoun.
	numberPattern = regexp.MustCompile(`(?i)[$€£¥]|(\pN+(?:[.,]\pN+)*|\b(?:` + strings.Join(smallNumbers[2:], "|") + `)\b)` +
		`\s?(%|(?:percent|k|thousand|mm?|million|bn|billion)\b)?`)
	thousands = regexp.MustCompile(`,(\d{3})\b`)
	scales    = map[string]string{"percent": "%", "thousand": "k", "million": "m", "mm": "m", "billion": "bn"}
)

// numbersIn returns a text's numbers and currency signs, each in one spelling.
func numbersIn(text string) (numbers []string) {
	for _, match := range numberPattern.FindAllStringSubmatch(strings.ToLower(text), -1) {
		if match[1] == "" {
			numbers = append(numbers, match[0])
			continue
		}
		number := strings.TrimSuffix(thousands.ReplaceAllString(match[1], "$1"), ".00")
		if value := slices.Index(smallNumbers, number); value >= 0 {
			number = strconv.Itoa(value)
		}
		numbers = append(numbers, number+cmp.Or(scales[match[2]], match[2]))
	}
	return numbers
}

var (
	firstPerson  = regexp.MustCompile(`(?i)\b(i|me|my|mine|we|us|our|ours|ich|mein\w*|wir|unser\w*|je|mon|nous|notre|yo|mi)\b`)
	secondPerson = regexp.MustCompile(`(?i)\b(you|your|yours|du|dein\w*|vous|votre|usted)\b`)
	// A mail address or a web address is one name. Its words may all be there, and the address still be another.
	addressPattern = regexp.MustCompile(`(?i)[\w.+-]+@[\w.-]+\w|https?://\S*[\w/]|\b[\w-]{2,}(\.[\w-]+)*\.[a-z]{2,}\b`)
)

// implied returns the words that a quote stands on without having them: the subject line, the
// sender's domain, and the people behind "I" and "you".
func (c citation) implied(kind string) string {
	words := []string{c.subject(), model.DomainOf(c.From.Address)}
	if kind == preference || firstPerson.MatchString(c.passage()) {
		words = append(words, c.sender(), "user sender")
	}
	if secondPerson.MatchString(c.passage()) {
		words = append(words, c.recipients())
	}
	return strings.Join(words, "\n")
}

// hasWordsOf demands each name of a statement, and half of the words that the quote does not merely imply.
func (c citation) hasWordsOf(statement, kind string) bool {
	allowed := c.quote + "\n" + c.implied(kind)
	addresses := addressPattern.FindAllString(strings.ToLower(allowed), -1)
	for _, address := range addressPattern.FindAllString(strings.ToLower(statement), -1) {
		if !slices.Contains(addresses, address) {
			return false
		}
	}
	quoted := termsOf(c.quote)
	implied := termsOf(allowed)
	var found, missing int
	for token := range analysis.Tokens(statement) {
		first, _ := utf8.DecodeRuneInString(statement[token.At:])
		switch {
		case token.Term == "":
		case quoted[token.Term]:
			found++
		case implied[token.Term]:
		case unicode.IsUpper(first):
			return false
		default:
			missing++
		}
	}
	return found > 0 && found >= missing
}

// Each of these matches its word and the rest of the clause.
var (
	negation = regexp.MustCompile(`(?i)(?:\b(?:not|no|never|cannot|unable|neither|nor|nicht|kein\w*|pas)|n['’]t)\b` + restOfClause)
	doubt    = regexp.MustCompile(`(?i)\b(?:if|unless|whether|might|could|maybe|perhaps|probably|possibly|hope\w*|rumou?r\w*)\b` +
		restOfClause)
)

const restOfClause = `((?:[^,;.]|[,.]\S)*)`

// isAsSureAs is false if a statement asserts what the message denies or doubts, or denies what it asserts.
func (c citation) isAsSureAs(statement string) bool {
	passage := c.passage()
	if negation.MatchString(statement) && !negation.MatchString(passage) {
		return false
	}
	stated := termsOf(statement)
	for _, qualifier := range []*regexp.Regexp{negation, doubt} {
		if qualifier.MatchString(statement) {
			continue
		}
		for _, match := range qualifier.FindAllStringSubmatch(passage, -1) {
			if sharesTerm(match[1], stated) {
				return false
			}
		}
	}
	return true
}

// borrows reports whether a statement has a word that only another message could have given it. The memory
// would keep that word once the other message is forgotten, and show it to a key that may not read that message.
func (c citation) borrows(statement string, others []part) bool {
	foreign := termsOf(statement)
	for term := range termsOf(c.everything()) {
		delete(foreign, term)
	}
	return slices.ContainsFunc(others, func(p part) bool {
		return p.ID != c.ID && sharesTerm(p.words()+"\n"+p.heading(), foreign)
	})
}

func (s *source) everything() string { return s.text + "\n" + s.heading() }

// legalForms are no part of a name that needs support: "Acme" is "Acme Inc".
var legalForms = termsOf("inc corp corporation co company ltd llc plc gmbh ag sa")

// mentions reports whether the message has every word of a name.
func (s *source) mentions(name string) bool {
	known := termsOf(s.everything())
	found := false
	for term := range termsOf(name) {
		if !known[term] && !legalForms[term] {
			return false
		}
		found = found || known[term]
	}
	return found
}

func termsOf(text string) map[string]bool {
	terms := map[string]bool{}
	for _, term := range analysis.Terms(text) {
		terms[term] = true
	}
	return terms
}

func sharesTerm(text string, terms map[string]bool) bool {
	for _, term := range analysis.Terms(text) {
		if terms[term] {
			return true
		}
	}
	return false
}
