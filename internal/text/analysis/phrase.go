package analysis

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// A Phrase is some words in a row. Their case and accents do not matter, and their endings do. Nor
// does what stands between them, but for a dot between short numbers: 4.2.0.1 is not in "4, 2, 0, 1".
type Phrase struct {
	// Words are folded.
	Words []string
	// Prefix is true if the last word may go on.
	Prefix bool
	// afterDot says of each word whether a dot must lead to it.
	afterDot []bool
	// isAmount is true for a number with separators. 250.00 is not in 1,250.00.
	isAmount bool
}

// maxVersionDigits tells the numbers of a version from those of a telephone, which may have any separator.
const maxVersionDigits = 2

var (
	amount = regexp.MustCompile(`^\PL?\d+(?:[,.']\d+)+\PL*$`)
	// thousands matches a number with commas or apostrophes between its thousands, and nothing else, such as a row of a table.
	thousands = regexp.MustCompile(`^[1-9]\d{0,2}(?:[,']\d{3})+(?:\.\d+)?$`)
)

// isWithinAmount reports whether some tokens lack the leading or the last thousands of the amount that they are in.
func isWithinAmount(text string, first, last Token) bool {
	const numeric = "0123456789,.'-/"
	// No amount is longer than a word, and a table may be one long run of these.
	from := max(first.At-maxWordBytes, 0)
	to := min(last.End+maxWordBytes, len(text))
	start := from + len(strings.TrimRight(text[from:first.At], numeric))
	end := to - len(strings.TrimLeft(text[last.End:to], numeric))
	number := strings.Trim(text[start:end], ",.'-/")
	lacksFirst := hasDigit(text[start:first.At])
	lacksLast := strings.ContainsAny(strings.TrimRight(text[last.End:end], ",.'"), ",'")
	return (lacksFirst || lacksLast) && thousands.MatchString(number)
}

// NewPhrase returns the phrase of a text's words.
func NewPhrase(text string, prefix bool) Phrase {
	p := Phrase{Prefix: prefix, isAmount: !prefix && amount.MatchString(text)}
	var previous Token
	for t := range Tokens(text) {
		p.Words = append(p.Words, t.Word)
		isVersion := hasDigit(previous.Word) && hasDigit(t.Word) && min(len(previous.Word), len(t.Word)) <= maxVersionDigits
		p.afterDot = append(p.afterDot, isVersion && between(text, previous, t) == ".")
		previous = t
	}
	return p
}

// A Fit says how well a text has a phrase. The better fit is the greater.
type Fit int

// The fits of a phrase.
const (
	// Absent means that the text lacks the phrase.
	Absent Fit = iota
	// Partial means that it has it only within something longer, as 4.2.0.1 has 4.2.0.
	Partial
	// Whole means that it has the phrase by itself.
	Whole
)

// Find returns the phrase's best fit in text, and the offset of the first place that has this fit.
func (p Phrase) Find(text string) (at int, fit Fit) {
	if len(p.Words) == 0 {
		return 0, Absent
	}
	window := make([]Token, 0, 2*len(p.Words)+16)
	for start, written := range split(text) {
		// Most words are ASCII, and can be compared without being folded.
		t := Token{At: start, End: min(start+len(written), len(text)), Word: written}
		if len(written) > maxWordBytes || !isASCII(written) {
			t.Word = fold(written)
		}
		if t.Word == "" {
			continue
		}
		if len(window) == cap(window) {
			window = slices.Delete(window, 0, len(window)-len(p.Words))
		}
		window = append(window, t)
		if len(window) < len(p.Words) {
			continue
		}
		last := window[len(window)-len(p.Words):]
		switch {
		case !p.isAt(text, last), p.isAmount && isWithinAmount(text, last[0], t):
		case isWhole(text, last[0].At, t.End):
			return last[0].At, Whole
		case fit == Absent:
			at = last[0].At
			fit = Partial
		}
	}
	return at, fit
}

// isAt reports whether some tokens of text, as many as the phrase has words, are the phrase.
func (p Phrase) isAt(text string, tokens []Token) bool {
	for i, word := range p.Words {
		found := tokens[i].Word
		if p.Prefix && i == len(p.Words)-1 {
			found = found[:min(len(found), len(word))]
		}
		if len(found) != len(word) || !strings.EqualFold(found, word) {
			return false
		}
		if p.afterDot[i] && between(text, tokens[i-1], tokens[i]) != "." {
			return false
		}
	}
	return true
}

// between returns the text between two tokens. In a script without spaces they overlap.
func between(text string, a, b Token) string { return text[min(a.End, b.At):b.At] }

// isWhole reports whether no hyphen, dot or underscore ties text[start:end] to a further word.
func isWhole(text string, start, end int) bool {
	const ties = "-._"
	before := text[:start]
	after := text[end:]
	if before != "" && strings.Contains(ties, before[len(before)-1:]) {
		if r, _ := utf8.DecodeLastRuneInString(before[:len(before)-1]); classify(r) == spaced {
			return false
		}
	}
	if after != "" && strings.Contains(ties, after[:1]) {
		r, _ := utf8.DecodeRuneInString(after[1:])
		return classify(r) != spaced
	}
	return true
}

// Terms returns sets of terms. A text that has the phrase has a term of each set. One that ends
// in "*" stands for all terms that begin so.
func (p Phrase) Terms() (sets [][]string) {
	for i, word := range p.Words {
		switch {
		case p.Prefix && i == len(p.Words)-1:
			if terms := termsBeginning(word); terms != nil {
				sets = append(sets, terms)
			}
		case !stopWords[word]:
			sets = append(sets, []string{stem(word)})
		}
	}
	return sets
}

// englishEndings are those that the stemmer removes or changes, alone or in a row.
var englishEndings = strings.Fields(`
	s es ies ied ed edly eed eedly ing ingly ings y ly ally e er ers al als ic ics ical ically
	ance ances ancy ancies ence ences ency encies able ably ability abilities ible ibly ibility bility
	ant ants antly ent ents ently ement ements ment ments ism isms alism
	ate ates ated ating ately ation ations ational ator ators ative atively icate ication icative
	ity ities ality icity ivity ous ously ousness ive ives ively iveness
	ize izes ized izing izer ization alize alization ion ions ional ionally ful fully fulness ness lessly`)

// termsBeginning returns the terms of the words that begin with prefix. A stem may be shorter than the
// prefix, as "organ" is for "organiz", so it tries each way in which the prefix may end within an ending.
// It returns nil if a stop word begins so, since that has no term.
func termsBeginning(prefix string) []string {
	for word := range stopWords {
		if strings.HasPrefix(word, prefix) {
			return nil
		}
	}
	terms := []string{prefix + "*"}
	for _, ending := range englishEndings {
		for typed := range len(ending) + 1 {
			term := stem(prefix + ending[typed:])
			if !strings.HasPrefix(term, prefix) && !slices.Contains(terms, term) {
				terms = append(terms, term)
			}
		}
	}
	return terms
}
