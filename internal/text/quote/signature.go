package quote

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// dropMarkedSignatures drops what stands below "-- " (RFC 3676, section 4.3), as
// far as the next quote or postscript.
func dropMarkedSignatures(lines []line) {
	written := false
	for i, l := range lines {
		if l.dropped || l.text != "--" || l.raw[0] != '-' || !written {
			written = written || l.own()
			continue
		}
		below := lines[i+1 : min(len(lines), i+1+3*maxFooterLines)]
		signature := below[:run(below, func(l line) bool { return !l.quoted && !isPostscript(l.text) })]
		limit := maxFooterLines
		if l.raw == "--" { // which people also use to part their own text
			limit /= 2
		}
		if countOwn(signature) <= limit {
			drop(lines[i : i+1+len(signature)])
		}
	}
}

// dropUnmarkedSignature drops the titles and contact details that end a text,
// below a closing such as "Regards," or the author's name. Those two stay.
func dropUnmarkedSignature(lines []line, author string) {
	const maxDetails = 14
	var (
		tail  []int // the last lines, bottom first, while they read like details
		start int   // how many of them stand below the topmost anchor
	)
	for i := len(lines) - 1; i >= 0 && len(tail) <= maxDetails; i-- {
		text := lines[i].text
		if !lines[i].own() {
			continue
		}
		if isClosing(text) {
			start = max(start, len(tail)-1) // the name is on the next line
			break
		}
		if lines[i].quoted || !isDetail(text) {
			break
		}
		if isName(text, author) && i > 0 {
			start = len(tail)
		}
		tail = append(tail, i)
	}
	if slices.ContainsFunc(tail[:start], func(i int) bool { return isContact(lines[i].text) }) {
		drop(lines[tail[start-1]:])
	}
}

func countOwn(lines []line) int {
	n := 0
	for _, l := range lines {
		if l.own() {
			n++
		}
	}
	return n
}

func isPostscript(text string) bool {
	return hasAnyPrefix(text, []string{"p.s", "ps:", "ps.", "ps ", "ps,", "pps", "[1]", "[0]"})
}

func isClosing(text string) bool {
	text = strings.TrimRight(text, ",.! ")
	return slices.ContainsFunc(closings, func(c string) bool { return strings.EqualFold(c, text) })
}

// isName reports whether text starts with a word of the author's name.
func isName(text, author string) bool {
	notLetter := func(r rune) bool { return !unicode.IsLetter(r) }
	words := strings.FieldsFunc(text, notLetter)
	if len(words) == 0 || len(words) > 6 || strings.ContainsAny(text, "@:/") {
		return false
	}
	return slices.ContainsFunc(strings.FieldsFunc(author, notLetter), func(name string) bool {
		return len(name) > 1 && strings.EqualFold(name, words[0])
	})
}

// isDetail reports whether text could be a line of a business card: short, and
// neither a sentence nor code.
func isDetail(text string) bool {
	const maxLength, maxLowerWords = 160, 3
	if len(text) > maxLength || isPostscript(text) || strings.ContainsAny(text, "{}$") || strings.HasSuffix(text, "?") || strings.HasSuffix(text, ":") {
		return false
	}
	lower := 0
	for word := range strings.FieldsSeq(text) {
		if first, _ := utf8.DecodeRuneInString(word); unicode.IsLower(first) && !strings.ContainsAny(word, "@/") {
			lower++
		}
	}
	return lower <= maxLowerWords
}

// isContact reports whether text holds a phone number, a mail address or a home page.
func isContact(text string) bool {
	return countDigits(text) >= 7 && !strings.Contains(text, "://") || strings.Contains(text, "@") || strings.Contains(text, "www.")
}
