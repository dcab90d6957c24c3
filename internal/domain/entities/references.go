package entities

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/skein/skein/internal/base/model"
)

// maxNumberBytes bounds a reference's number. Anything longer is a hash or a key.
const maxNumberBytes = 32

// A referenceReader finds the references among the tokens of a passage.
type referenceReader struct {
	passage
	tokens []token
	hits   []hit
}

// references reads prose, which is the passage's text without its links, at the same offsets.
func references(p passage, prose string) []hit {
	if !hasDigit(prose) {
		return nil
	}
	r := referenceReader{passage: p, tokens: tokenize(prose)}
	for i := 0; i < len(r.tokens); i++ {
		// A cue has a number within its own two words, two marks and "is".
		if slices.ContainsFunc(r.tokens[i:min(i+6, len(r.tokens))], func(t token) bool { return t.hasDigit }) {
			i = r.readAt(i)
		}
	}
	r.readKeys()
	slices.SortStableFunc(r.hits, func(a, b hit) int { return a.Start - b.Start })
	return r.hits
}

func (r *referenceReader) at(i int) token { return tokenAt(r.tokens, i) }

// after returns the few bytes that follow a token.
func (r *referenceReader) after(t token) string { return r.text[t.End:min(t.End+3, len(r.text))] }

func (r *referenceReader) add(name string, first, last token) {
	r.hits = append(r.hits, hit{model.Reference, name, model.Span{Start: first.Start, End: last.End}})
}

// readAt reads a reference that begins at a token, and returns the last token that it has dealt with.
func (r *referenceReader) readAt(i int) int {
	t := r.tokens[i]
	if t.hasDigit {
		r.readSingle(i)
		return i
	}
	c, length := cueAt(r.tokens, i)
	if c == nil {
		return i
	}
	last := i + length - 1
	n, isMarked := r.skipMarks(last + 1)
	if n < 0 || !r.isNumber(c, n, isMarked) || !isMarked && !r.isNamedBy(c, i, n) || r.isEdition(c, i, n) {
		return last
	}
	r.add(referenceName(c, r.at(n).text), t, r.at(n))

	// "Invoices 2041, 2042 and 2057" goes on with numbers of a like shape.
	for first := r.at(n); ; {
		next := n + 1
		separator := strings.Trim(r.at(next).gap, " \n#")
		if listWords[r.at(next).lower()] && (separator == "" || separator == ",") {
			next++
		} else if separator != "," && separator != "&" {
			return n
		}
		if !isAlike(first.text, r.at(next).text) || !r.isNumber(c, next, true) || r.isQuantity(next) {
			return n
		}
		n = next
		r.add(referenceName(c, r.at(n).text), r.at(n), r.at(n))
	}
}

var listWords = setOf(`and or und et`)

// isAlike reports whether two numbers have the same length, or both are keys.
func isAlike(a, b string) bool {
	return len(a) == len(b) && len(a) >= 3 && isDigit(a[0]) == isDigit(b[0]) || keyShape.MatchString(a) && keyShape.MatchString(b)
}

// readSingle reads a reference in one token: "INV-2041", or the "[#2041]" in the subject of a help desk's mail.
func (r *referenceReader) readSingle(i int) {
	t := r.tokens[i]
	if r.place == subject && strings.HasSuffix(t.gap, "#") && strings.HasPrefix(r.after(t), "]") && countDigits(t.text) >= 3 {
		r.add(referenceName(cueFor("ticket"), t.text), t, t)
		return
	}
	word := t.text
	if r.place == fileName {
		word = fromLastWord(word)
	}
	c, number := gluedCue(word)
	if c == nil || c.bare == 0 || r.isInAddress(t) {
		return
	}
	// Two letters before digits begin many a hash and part number.
	isTerse := len(word)-len(number) <= 2
	number = withoutWords(number)
	if !c.isLettered(number) {
		isMixed := isTerse && countDigits(number) != len(number)
		if isMixed || countDigits(number) < c.bare || !isIdentifier(number) || datePattern.MatchString(number) {
			return
		}
	}
	r.add(referenceName(c, number), t, t)
}

// fromLastWord turns a part of a file's name such as "acme-invoice-2041" into "invoice-2041".
func fromLastWord(name string) string {
	words := strings.TrimRight(name[:strings.IndexAny(name, "0123456789")], "-")
	return name[strings.LastIndexByte(words, '-')+1:]
}

// skipMarks returns the token after "#", "no." and the like, or -1 if something else stands between a cue and that.
func (r *referenceReader) skipMarks(i int) (next int, isMarked bool) {
	for start := i; i < start+4; i++ {
		t := r.at(i)
		gap := strings.Trim(t.gap, " \t\u00a0*")
		isMarked = isMarked || strings.ContainsAny(gap, "#№°")
		allowed := "#№°:_\n"
		if isMarked || len(r.at(i-1).text) <= 3 { // A point ends an abbreviation, and otherwise a sentence.
			allowed += ". "
		}
		if strings.Trim(gap, allowed+" \t") != "" || strings.Count(gap, "\n") > 1 {
			return -1, false
		}
		switch word := t.lower(); {
		case marks[word]:
			isMarked = true
		case word != "is" || !isMarked:
			announcer := r.at(start - 1).lower() // It may include its mark, as "Rechnungsnummer" does.
			return i, isMarked || strings.HasSuffix(announcer, "nummer") || strings.HasSuffix(announcer, "nr")
		}
	}
	return -1, false
}

var (
	datePattern = regexp.MustCompile(`^(?:(?:19|20)\d\d[-/][01]?\d[-/][0-3]?\d|[0-3]?\d[-/][0-3]?\d[-/](?:19|20)?\d\d|` +
		`[0-3]?\d/[0-3]?\d|(?i:\d\d?-(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec).*))$`)
	phonePattern = regexp.MustCompile(`^(?:1-)?\d{3}[-/]\d{3}-\d{4}$|^1-8\d\d-`)
	// periodPattern matches "2026-03" and "2025/26", which only a mark turns into a reference.
	periodPattern = regexp.MustCompile(`^(?:19|20)\d\d[-/](?:(?:19|20)\d\d|\d\d)$`)
	// measurePattern matches "100k", "200MHz", "30-day", "21st" and "0x10".
	measurePattern = regexp.MustCompile(`^\d+(?:-?[a-z]+|[kKMG]|MM|[kKMGT]?(?:Hz|B|W|Wh))$|^0x`)
)

// isIdentifier reports whether a token is no amount, version, time, phone number or measure.
func isIdentifier(number string) bool {
	return number != "" && len(number) <= maxNumberBytes && !strings.ContainsAny(number, ".,:") &&
		!phonePattern.MatchString(number) && !measurePattern.MatchString(number) && strings.Trim(number, "0-") != ""
}

// isNumber reports whether a token has the form of a cue's number.
func (r *referenceReader) isNumber(c *cue, i int, isMarked bool) bool {
	t := r.at(i)
	number := withoutWords(t.text)
	if c.isLettered(number) {
		return true
	}
	if !t.hasDigit || !isIdentifier(number) || datePattern.MatchString(number) || r.isInAddress(t) {
		return false
	}
	isAmount := strings.ContainsAny(t.gap, "$€£") || strings.IndexAny(strings.TrimLeft(r.after(t), " "), "%€$£") == 0
	switch digits := countDigits(number); {
	case isAmount || isStandard(number):
		return false
	case isMarked:
		return digits >= c.marked || keyShape.MatchString(number)
	case isDigit(number[0]):
		return c.bare > 0 && digits >= c.bare && !periodPattern.MatchString(number)
	default:
		// One orders part numbers, and has issues with them.
		return c.bare > 0 && (digits >= 5 || c.name != "order" && (digits >= 4 || keyShape.MatchString(number)))
	}
}

// isInAddress reports whether a token is a part of a mail address, a path or a name in a program.
func (r *referenceReader) isInAddress(t token) bool {
	isInCode := r.place != fileName && (t.gap == "_" || strings.HasPrefix(r.after(t), "_"))
	isInMail := strings.HasPrefix(r.after(t), "@") || strings.HasSuffix(t.gap, "@")
	return isInCode || isInMail || strings.HasSuffix(t.gap, "/")
}

var (
	// beforeVerb make the next word a verb, as in "we order 200". beforeRank make "order" a degree.
	beforeVerb = setOf(`to please will would can could should must may might shall ll d i we you they let s not t just also usually`)
	beforeRank = setOf(`in filter of byte sort first second th higher`)
	// counted follow a quantity. So does a plural.
	counted = setOf(`more each per of x times k m mm cm km kg g lb ft ms mw kw mwh mhz ghz khz hz gb mb kb db pcs million billion
		thousand percent usd eur euro euros dollars pounds gbp chf people feet new extra additional`)
	notPlurals = setOf(`is was has as its this does needs ships says shows seems looks appears remains arrives covers includes
		contains lists requires provides allows gives makes goes gets passes fails states expires ends starts fixes
		details status thanks plus unless regards comments issues`)
)

// isNamedBy reports whether the cue at token i and the unmarked number at n name one thing, and do not just meet in a sentence.
func (r *referenceReader) isNamedBy(c *cue, i, n int) bool {
	word := r.at(i)
	number := r.at(n)
	if !isDigit(number.text[0]) {
		return !strings.Contains(number.gap, "\n") || word.text == word.lower()
	}
	before := ""
	if word.isSpaced() {
		before = r.at(i - 1).lower()
	}
	isLowerCase := word.text == word.lower()
	// "A credit to invoice 2041" is commoner than "to invoice 2041 euros", whose unit gives it away.
	isVerb := beforeVerb[before] && isLowerCase && (before != "to" || c.name == "order" || c.name == "quote")
	isRank := beforeRank[before] && isLowerCase && c.name == "order" && len(number.text) <= 3
	endsLine := strings.Contains(number.gap, "\n") && (!isLowerCase || strings.Contains(number.gap, ":"))
	year, _ := strconv.Atoi(number.text)
	isYear := 1980 <= year && year <= 2035 && c.bare >= 4
	// After a colon, a short number is a count or a sum.
	isSum := strings.Contains(number.gap, ":") && len(number.text) < 4
	return !isVerb && !isRank && !endsLine && !isYear && !isSum && !r.isQuantity(n)
}

// isQuantity reports whether a number counts what the next word names.
func (r *referenceReader) isQuantity(i int) bool {
	next := r.at(i + 1)
	if !next.isSpaced() || countDigits(r.at(i).text) != len(r.at(i).text) {
		return false
	}
	word := next.lower()
	endsInS := len(word) > 3 && strings.HasSuffix(word, "s") && !strings.HasSuffix(word, "ss")
	isPlural := next.text == word && endsInS && !notPlurals[word]
	isRound := strings.HasSuffix(r.at(i).text, "0")
	goesOn := next.gap == " " && len(next.text) == 3 && countDigits(next.text) == 3 // as in "1 200" or a phone number
	return counted[word] && (word != "of" || isRound) || isPlural && (isRound || len(r.at(i).text) <= 3) || goesOn
}

var months = setOf(`january february march april may june july august september october november december`)

// isEdition tells a newsletter's "Issue #23" from a tracker's "(Issue #23)". The cue is token i, and the number n.
func (r *referenceReader) isEdition(c *cue, i, n int) bool {
	isDated := r.at(n+1).gap != " " && months[r.at(n+1).lower()]
	return c.name == "issue" && (isDated || r.isBulk && !strings.ContainsAny(r.at(i).gap, "(["))
}

// withoutWords cuts the words that a file's name joins to a number, as in "2041-final".
func withoutWords(number string) string {
	for {
		i := strings.LastIndexAny(number, "-/")
		last := number[i+1:]
		if i < 0 || len(last) < 4 || hasDigit(last) || last == strings.ToUpper(last) {
			return number
		}
		number = number[:i]
	}
}

// referenceName returns the normal form of a cue's number.
// A key such as "OPS-142" needs no cue, since it is written without one too.
func referenceName(c *cue, number string) string {
	number = strings.ToUpper(strings.ReplaceAll(withoutWords(number), "/", "-"))
	if own, rest := gluedCue(number); own != nil && own.bare > 0 {
		c = own
		number = rest
	} else if keyShape.MatchString(number) {
		return keyName(number)
	}
	if trimmed := strings.TrimLeft(number, "0"); countDigits(number) == len(number) && trimmed != "" {
		number = trimmed
	}
	return c.name + " " + number
}
