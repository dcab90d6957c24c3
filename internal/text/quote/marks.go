package quote

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// markQuoted finds the lines that carry a quote's mark.
func markQuoted(lines []line) {
	for i := range lines {
		l := &lines[i]
		switch {
		case l.blank():
		case strings.HasPrefix(l.raw, ">From "): // or else it is an mbox's escape
			l.quoted = i > 0 && lines[i-1].quoted || i+1 < len(lines) && strings.HasPrefix(lines[i+1].raw, ">")
		case l.text[0] == '>':
			l.quoted = !isGroupWiseMark(l.text)
		case l.text[0] == '|' && !strings.HasPrefix(l.raw, "   "): // or else it is a table or a compiler's
			l.quoted = l.text == "|" || !strings.HasSuffix(l.text, "|") && !strings.HasPrefix(l.text, "|-") || i > 0 && lines[i-1].quoted
		default:
			l.quoted = isCited(*l)
		}
	}
	for i := 1; i+1 < len(lines); i++ {
		if !lines[i].quoted && lines[i-1].quoted && lines[i+1].quoted {
			lines[i].quoted = isSpill(lines[i-1], lines[i])
		}
	}
}

// isCited reports whether l is quoted in Emacs's style, as in "    Ada> Yes".
func isCited(l line) bool {
	if l.raw[0] != ' ' && l.raw[0] != '\t' {
		return false
	}
	name, rest, found := strings.Cut(l.text[:min(len(l.text), 16)], ">")
	return found && len(name) > 1 && (rest == "" || rest[0] == ' ') &&
		!strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) })
}

// isSpill reports whether l is the end of the quoted line above it, which a
// second wrapping pushed onto a line with no mark.
func isSpill(above, l line) bool {
	const narrowestWrap, longestSpill = 70, 30
	word, _, _ := strings.Cut(l.text, " ")
	if l.blank() || len(above.raw)+1+len(word) < narrowestWrap || len(l.text) > max(longestSpill, len(word)) {
		return false
	}
	first, _ := utf8.DecodeRuneInString(word)
	return !strings.ContainsAny(above.text[len(above.text)-1:], ".?!:") && !isCode(above.text) &&
		(!unicode.IsUpper(first) || word == l.text)
}

// isSession reports whether block holds commands behind a ">" prompt.
func isSession(block []line) bool {
	commands := 0
	for _, l := range block {
		switch command := strings.TrimSpace(strings.TrimPrefix(l.text, ">")); {
		case command == "" || command[0] == '#':
		case isCode(l.text):
			commands++
		case strings.ContainsAny(command, " >"):
			return false
		}
	}
	return commands > 0
}

// isCode reports whether what follows a single ">" starts a call or an assignment.
func isCode(text string) bool {
	text = strings.TrimSpace(strings.TrimPrefix(text, ">"))
	rest := strings.TrimLeftFunc(text, func(r rune) bool {
		return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("._:$[]", r)
	})
	if len(rest) == len(text) {
		return false
	}
	return strings.HasPrefix(rest, "(") || hasAnyPrefix(strings.TrimSpace(rest), []string{"<-", "= ", "%>%", "|>"})
}

// unquote takes one level of ">" off the lines that have it.
func unquote(lines []line) {
	for i, l := range lines {
		if rest, ok := strings.CutPrefix(l.raw, ">"); ok {
			lines[i] = line{raw: strings.TrimPrefix(rest, " "), text: strings.TrimSpace(rest)}
		}
	}
}
