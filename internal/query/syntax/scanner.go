package syntax

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// quotes has the marks that keyboards and word processors of several countries make.
	quotes = `"“”„«»`
	// sentenceEnd has what may follow a value and not belong to it, as in "what is due from:ada?"
	sentenceEnd = "?,.;!)"
)

// A scanner takes the pieces of a query off the front of its text. A method that does not find its piece takes nothing.
type scanner struct {
	rest string
	// open counts the brackets that are not closed yet.
	open int
}

func (s *scanner) skipSpace() { s.rest = strings.TrimLeftFunc(s.rest, unicode.IsSpace) }

// atEnd reports whether the query, or the present pair of brackets, has nothing more.
func (s *scanner) atEnd() bool {
	s.skipSpace()
	return s.rest == "" || s.open > 0 && s.rest[0] == ')'
}

// keyword takes a word such as OR, if an operand follows it.
func (s *scanner) keyword(word string) bool {
	s.skipSpace()
	rest, found := strings.CutPrefix(s.rest, word)
	after := scanner{rest: rest, open: s.open}
	next, _ := utf8.DecodeRuneInString(rest)
	if !found || !unicode.IsSpace(next) && next != '(' || after.atEnd() {
		return false
	}
	s.rest = rest
	return true
}

// negativeNumber matches "-20" and "-3.5dB", which are values and not exclusions. A longer number is more likely an id or a year.
var negativeNumber = regexp.MustCompile(`^-\d{1,3}(?:[.,]\d+)?(?:[^\d.,-]|[.,]?$|[.,]\s)`)

// minus takes the sign that excludes. A dash, a bullet and an option such as --force are no such sign.
func (s *scanner) minus() bool {
	rest, found := strings.CutPrefix(s.rest, "-")
	next, _ := utf8.DecodeRuneInString(rest)
	beginsOperand := isWordRune(next) || strings.ContainsRune(quotes+"(@", next)
	if !found || !beginsOperand || negativeNumber.MatchString(s.rest) {
		return false
	}
	s.rest = rest
	return true
}

func (s *scanner) openBracket() bool {
	rest, found := strings.CutPrefix(s.rest, "(")
	if !found {
		return false
	}
	s.rest = rest
	s.open++
	return true
}

// closeBracket ends a pair of brackets. The end of the query does so too.
func (s *scanner) closeBracket() {
	s.rest = strings.TrimPrefix(s.rest, ")")
	s.open--
}

func (s *scanner) atQuote() bool { return strings.IndexAny(s.rest, quotes) == 0 }

// phrase takes a text in quotation marks. A star right after them counts as within them.
func (s *scanner) phrase() (text string, found bool) {
	if !s.atQuote() {
		return "", false
	}
	opening, size := utf8.DecodeRuneInString(s.rest)
	closers := quotes
	if opening == '"' { // Other marks within plain ones are text.
		closers = `"`
	}
	inside := s.rest[size:]
	end := strings.IndexAny(inside, closers)
	if end < 0 {
		return "", false
	}
	_, size = utf8.DecodeRuneInString(inside[end:])
	rest, starred := strings.CutPrefix(inside[end+size:], "*")
	s.rest = rest
	if starred {
		return inside[:end] + "*", true
	}
	return inside[:end], true
}

// word takes the text up to a space, or up to the bracket that ends the present pair. With spacedCodes,
// it takes an IBAN or a telephone number as one word.
func (s *scanner) word(spacedCodes bool) string {
	end := 0
	if spacedCodes {
		end = spacedCodeLength(s.rest)
	}
	own := 0 // the word's own open brackets, as in print(x)
	for end < len(s.rest) {
		r, size := utf8.DecodeRuneInString(s.rest[end:])
		beginsPhrase := strings.HasSuffix(s.rest[:end], ":") && strings.ContainsRune(quotes, r) // as in error:"no room"
		if unicode.IsSpace(r) || r == ')' && own == 0 && s.open > 0 || beginsPhrase {
			break
		}
		switch r {
		case '(':
			own++
		case ')':
			own = max(own-1, 0)
		}
		end += size
	}
	word := s.rest[:end]
	s.rest = s.rest[end:]
	return word
}

func isWordRune(r rune) bool { return unicode.In(r, unicode.L, unicode.N, unicode.M) }

// isHan reports whether a word begins with a Chinese character, one of which can be a whole word.
func isHan(word string) bool {
	first, _ := utf8.DecodeRuneInString(word)
	return unicode.Is(unicode.Han, first)
}
