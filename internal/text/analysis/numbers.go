package analysis

import (
	"iter"
	"slices"
	"strings"
)

const (
	// minPartDigits is the length from which the digits in a word such as INV0048213 tell it by themselves.
	minPartDigits = 4
	// maxDigitRuns is the most runs of digits in such a word. One with more is a hash.
	maxDigitRuns = 3
	// maxPrefixLetters is the length of the longest series that leads a number, as in INV-0418.
	maxPrefixLetters = 4
	// Groups are joined if they have minJoinedDigits, or minPrefixedDigits behind such a series.
	minJoinedDigits   = 7
	minPrefixedDigits = 3
	// minDottedDigits is the length from which numbers with dots between them are a telephone's, and not a version.
	minDottedDigits = 10
	// An IBAN has from minIBANBytes to maxIBANBytes.
	minIBANBytes = 15
	maxIBANBytes = 34
)

// A group is a run of ASCII letters and digits.
type group struct {
	text string
	// link is the character between the group and the one before it. It is a space for any short
	// gap, such as a line break or ") ", and 0 for anything else.
	link byte
	// digits counts its digits, and lower says whether it has a letter in lower case.
	digits int
	lower  bool
}

func (g group) isWord() bool { return g.lower && g.digits == 0 }

// numberVariants returns the other ways in which people type the numbers and codes of a text.
func numberVariants(text string) (variants []Variant) {
	for stretch := range nearDigits(text) {
		variants = appendNumberVariants(variants, stretch)
	}
	return variants
}

// reach is how far from its digits a code may go on, with room to spare.
const reach = 16

// nearDigits yields the stretches of text that are within reach of a digit. Most of a mail is not.
func nearDigits(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		start := 0
		end := 0
		for i := range len(text) {
			if text[i] < '0' || text[i] > '9' {
				continue
			}
			if i-reach > end {
				if !yield(text[start:end]) {
					return
				}
				start = i - reach
			}
			end = min(i+reach, len(text))
		}
		yield(text[start:end])
	}
}

func appendNumberVariants(variants []Variant, text string) []Variant {
	var code []group // the latest linked groups that may belong to one code
	for g := range groupsOf(text) {
		variants = append(variants, digitParts(g)...)
		afterWord := len(code) > 0 && code[len(code)-1].isWord()
		if g.link == 0 || g.isWord() || afterWord && g.link == ' ' { // A word only leads a code, as in inv-0418.
			variants = append(variants, joinedVariants(code)...)
			code = code[:0]
		}
		code = append(code, g)
	}
	return append(variants, joinedVariants(code)...)
}

func groupsOf(text string) iter.Seq[group] {
	return func(yield func(group) bool) {
		previousEnd := 0
		for at := 0; at < len(text); at++ {
			g := groupAt(text[at:])
			if g.text == "" {
				continue
			}
			g.link = linkOf(text[previousEnd:at])
			at += len(g.text)
			previousEnd = at
			if !yield(g) {
				return
			}
		}
	}
}

func linkOf(gap string) byte {
	const maxGapBytes = 4
	switch {
	case gap == " ", len(gap) <= maxGapBytes && strings.Trim(gap, " \r\n>()\u00a0\u202f") == "":
		return ' '
	case len(gap) == 1:
		return gap[0]
	}
	return 0
}

// groupAt returns the group with which text begins. Its text is empty if there is none.
func groupAt(text string) (g group) {
	for i := range len(text) {
		switch c := text[i]; {
		case 'a' <= c && c <= 'z':
			g.lower = true
		case '0' <= c && c <= '9':
			g.digits++
		case c < 'A' || c > 'Z':
			g.text = text[:i]
			return g
		}
	}
	g.text = text
	return g
}

// digitParts returns the long runs of digits in a group that has letters too.
func digitParts(g group) (parts []Variant) {
	if g.digits < minPartDigits || g.digits == len(g.text) {
		return nil
	}
	runs := strings.FieldsFunc(g.text, func(r rune) bool { return r > '9' })
	for _, run := range runs {
		if len(run) >= minPartDigits && len(runs) <= maxDigitRuns {
			parts = append(parts, Variant{Term: run})
		}
	}
	return parts
}

// joinedVariants returns the amounts and codes among some linked groups, without their separators.
// A space may or may not belong to a code, so both readings are returned.
func joinedVariants(groups []group) (variants []Variant) {
	if len(groups) < 2 {
		return nil
	}
	for _, links := range []string{"-/_", "-/_ "} {
		for code := range linkedBy(groups, links) {
			variants = append(variants, joinedCodes(code)...)
		}
	}
	for code := range linkedBy(groups, " ") {
		variants = append(variants, ibans(code)...)
	}
	for number := range linkedBy(groups, ".") {
		if word := joined(number); len(word) >= minDottedDigits && strings.Trim(word, "0123456789") == "" {
			variants = append(variants, Variant{Term: word})
		}
	}
	for _, link := range []string{",", ".", "'"} {
		for amount := range linkedBy(groups, link) {
			if isThousands(amount) {
				variants = append(variants, Variant{Term: joined(amount)})
			}
		}
	}
	return variants
}

// linkedBy yields each stretch of two or more groups that have only the given links between them.
func linkedBy(groups []group, links string) iter.Seq[[]group] {
	return func(yield func([]group) bool) {
		start := 0
		for end := 1; end <= len(groups); end++ {
			if end < len(groups) && strings.IndexByte(links, groups[end].link) >= 0 {
				continue
			}
			if end-start > 1 && !yield(groups[start:end]) {
				return
			}
			start = end
		}
	}
}

// joinedCodes joins the groups from the first to the last that has a digit, with and without the series before them.
func joinedCodes(groups []group) (codes []Variant) {
	first := slices.IndexFunc(groups, func(g group) bool { return g.digits > 0 })
	if first < 0 {
		return nil
	}
	end := first
	digits := 0
	for i, g := range groups {
		if g.digits > 0 {
			end = i + 1
			digits += g.digits
		}
	}
	if end-first > 1 && digits >= minJoinedDigits {
		codes = append(codes, Variant{Term: joined(groups[first:end])})
	}
	if first > 0 && len(groups[first-1].text) <= maxPrefixLetters && digits >= minPrefixedDigits {
		codes = append(codes, Variant{Term: joined(groups[first-1 : end])})
	}
	return codes
}

// ibans joins the groups from each one such as DE89, to each at which an IBAN may end. An amount or a BIC often follows.
func ibans(groups []group) (variants []Variant) {
	for first, head := range groups {
		if len(head.text) != 4 || head.digits != 2 || head.text[0] <= '9' || head.text[1] <= '9' {
			continue
		}
		length := 0
		for end := first; end < len(groups) && length < maxIBANBytes; end++ {
			length += len(groups[end].text)
			if length >= minIBANBytes {
				variants = append(variants, Variant{Term: joined(groups[first : end+1])})
			}
		}
	}
	return variants
}

// isThousands reports whether the groups are those of a number such as 1,250,000.
func isThousands(groups []group) bool {
	for i, g := range groups {
		if g.digits != len(g.text) || g.digits > 3 || i > 0 && g.digits < 3 {
			return false
		}
	}
	return true
}

// joined returns the term of the groups as one word, or "" if that is too long for a code.
func joined(groups []group) string {
	var word strings.Builder
	for _, g := range groups {
		word.WriteString(g.text)
		if word.Len() > maxWordBytes {
			return ""
		}
	}
	return TermOf(word.String())
}
