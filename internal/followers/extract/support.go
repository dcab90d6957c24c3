package extract

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/text/analysis"
)

// A true quote can be given for a false statement. These checks compare the words of the two. They cannot
// prove that the statement follows, but they stop one that has a name, a number or a certainty of its own.

// supports reports whether a citation bears an item out. others are the prompt's messages.
func (c citation) supports(it item, others []part) bool {
	statement := c.withoutOwnYear(oneLine(it.Text))
	return c.hasNumbersOf(statement) &&
		c.hasAddressesOf(it) &&
		c.hasWordsOf(plain(statement), it) &&
		c.keepsSense(statement) &&
		!c.borrows(statement, others)
}

var wordOne = regexp.MustCompile(`(?i)\bone\b`)

// hasNumbersOf also looks in the whole sentence, since a quote may end in the middle of "5 million".
func (c citation) hasNumbersOf(statement string) bool {
	quoted := numbersIn(wordOne.ReplaceAllString(c.quote, "1"))
	written := numbersIn(wordOne.ReplaceAllString(c.passage(), "1"))
	for _, number := range numbersIn(statement) {
		if !slices.Contains(quoted, number) || !slices.Contains(written, number) {
			return false
		}
	}
	return !c.movesNumber(statement)
}

// movesNumber reports whether a statement has one clause's words with another's number,
// as "Large crates cost $5" has of "Small crates cost $5 and large crates cost $9".
func (c citation) movesNumber(statement string) bool {
	stated := numberPattern.FindAllString(plain(statement), -1)
	words := termsOf(numberPattern.ReplaceAllString(statement, " "))
	// These count the statement's words in the best clause with one of its numbers, and in the best with other numbers.
	var own, rival int
	for _, clause := range clausesOf(strings.Split(c.passage(), " and ")...) {
		given := numberPattern.FindAllString(plain(clause), -1)
		shared := countShared(termsOf(clause), words)
		if slices.ContainsFunc(given, func(number string) bool { return slices.Contains(stated, number) }) {
			own = max(own, shared)
		} else if len(given) > 0 {
			rival = max(rival, shared)
		}
	}
	// A clause with none of the words leans on the one before it: "The price was $299, and is now $349".
	return own > 0 && rival > own
}

var (
	firstPerson  = regexp.MustCompile(`(?i)\b(i|me|my|mine|we|us|our|ours|ich|mein\w*|wir|unser\w*|je|mon|nous|notre|yo|mi)\b`)
	secondPerson = regexp.MustCompile(`(?i)\b(you|your|yours|du|dein\w*|vous|votre|usted)\b`)
	thirdPerson  = regexp.MustCompile(`(?i)\b(he|him|his|she|her|it|its|they|them|their|this|these)\b`)
	// A mail address or a web address is one name. Its words may all be there, and the address still be another.
	addressPattern = regexp.MustCompile(`(?i)[\w.+-]+@[\w.-]+\w|https?://\S*[\w/]|\b[\w-]{2,}(\.[\w-]+)*\.[a-z]{2,}\b`)
)

// anySender has the words by which a statement may call any sender.
const anySender = "user sender"

// implied returns the words that a quote stands on without having them: the subject line, the
// sender's domain, what the thread is about, and those whom "I", "you" and "she" stand for.
func (c citation) implied(it item) string {
	words := []string{c.subject(), model.DomainOf(c.From.Address), c.domainIn(it.Text), c.inherited}
	if it.Kind == preference || firstPerson.MatchString(c.passage()) {
		words = append(words, c.sender(), anySender)
	}
	if secondPerson.MatchString(c.passage()) {
		words = append(words, c.recipients())
	}
	if thirdPerson.MatchString(c.passage()) {
		words = append(words, c.lead)
	}
	return strings.Join(words, "\n")
}

// domainIn returns the words of a text that spell the sender's domain, as "North Star" does northstar.example.
func (s *source) domainIn(text string) string {
	const maxWords = 5
	labels := strings.Split(strings.ReplaceAll(model.DomainOf(s.From.Address), "-", ""), ".")
	tokens := slices.Collect(analysis.Tokens(text))
	for i, first := range tokens {
		var joined strings.Builder
		for _, last := range tokens[i:min(i+maxWords, len(tokens))] {
			joined.WriteString(last.Word)
			if slices.Contains(labels[:len(labels)-1], joined.String()) {
				return text[first.At:last.End]
			}
		}
	}
	return ""
}

func (c citation) hasAddressesOf(it item) bool {
	allowed := addressPattern.FindAllString(strings.ToLower(c.quote+"\n"+c.implied(it)), -1)
	for _, address := range addressPattern.FindAllString(strings.ToLower(it.Text), -1) {
		if !slices.Contains(allowed, address) {
			return false
		}
	}
	return true
}

// hasWordsOf demands each name of a statement, and half of the words that the quote does not merely imply.
func (c citation) hasWordsOf(statement string, it item) bool {
	quoted := termsOf(c.quote)
	implied := termsOf(c.implied(it))
	var found, missing int
	for token := range analysis.Tokens(statement) {
		switch {
		case token.Term == "":
		case quoted[token.Term]:
			found++
		case implied[token.Term], legalForms()[token.Term]:
		case isCapitalised(statement[token.At:]) && (token.At > 0 || c.opensWithName(statement, token, it)):
			return false
		default:
			missing++
		}
	}
	return found > 0 && found >= missing
}

var singlePerson = regexp.MustCompile(`(?i)\b(?:i|he|she)\b`)

// opensWithName judges a statement's first word, whose capital proves nothing. It is a name if the
// model or the next word says so, or if it may stand in the place of someone whom the quote names.
func (c citation) opensWithName(statement string, first analysis.Token, it item) bool {
	rest := statement[first.End:]
	if !strings.HasPrefix(rest, " ") || isCapitalised(rest[1:]) || singlePerson.MatchString(c.quote) {
		return true
	}
	if termsOf(strings.Join(it.Entities, "\n"))[first.Term] {
		return true
	}
	quote := plain(c.quote)
	stated := termsOf(statement)
	for token := range analysis.Tokens(quote) {
		if token.Term != "" && !stated[token.Term] && isCapitalised(quote[token.At:]) {
			return true
		}
	}
	return false
}

func isCapitalised(text string) bool {
	first, _ := utf8.DecodeRuneInString(text)
	return unicode.IsUpper(first)
}

// borrows reports whether a text has a word that only another message could have given it. The memory
// would keep that word once the other message is forgotten, and show it to a key that may not read that message.
func (c citation) borrows(text string, others []part) bool {
	foreign := c.foreignTerms(text)
	return slices.ContainsFunc(others, func(p part) bool {
		return p.ID != c.ID && sharesTerm(p.words()+"\n"+p.heading(), foreign)
	})
}

// foreignTerms returns the terms of a text that the memory's sources do not account for.
func (c citation) foreignTerms(text string) map[string]bool {
	return termsBeyond(text, c.everything()+"\n"+c.domainIn(text)+"\n"+c.inherited)
}

func (s *source) everything() string { return s.text + "\n" + s.heading() }

// legalForms are no part of a name that needs support: "Acme" is "Acme Inc".
// They are stemmed on first use, since the stemmer allocates a cache that most commands do not need.
var legalForms = sync.OnceValue(func() map[string]bool {
	return termsOf("inc corp corporation co company ltd llc plc gmbh ag sa")
})

// mentions reports whether the message has every word of a name.
func (s *source) mentions(name string) bool {
	if len(name) > maxNameBytes {
		return false
	}
	known := termsOf(s.everything() + "\n" + s.domainIn(name))
	found := false
	for term := range termsOf(name) {
		if !known[term] && !legalForms()[term] {
			return false
		}
		found = found || known[term]
	}
	return found
}

func termsOf(text string) map[string]bool {
	terms := map[string]bool{}
	for _, term := range analysis.Terms(plain(text)) {
		terms[term] = true
	}
	return terms
}

// termsBeyond returns the terms of a text that another lacks.
func termsBeyond(text, other string) map[string]bool {
	terms := termsOf(text)
	known := termsOf(other)
	maps.DeleteFunc(terms, func(term string, _ bool) bool { return known[term] })
	return terms
}

func countShared(a, b map[string]bool) int {
	shared := 0
	for term := range a {
		if b[term] {
			shared++
		}
	}
	return shared
}

func sharesTerm(text string, terms map[string]bool) bool {
	return len(terms) > 0 && countShared(termsOf(text), terms) > 0
}
