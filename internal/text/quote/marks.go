package quote

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// markQuoted sets quoted on the lines that have a quote mark.
func markQuoted(lines []line) {
	for i := range lines {
		l := &lines[i]
		belowQuote := i > 0 && lines[i-1].quoted
		switch {
		case l.blank():
		case strings.HasPrefix(l.raw, ">From "): // On its own, this is how an mbox escapes "From ".
			l.quoted = belowQuote || i+1 < len(lines) && strings.HasPrefix(lines[i+1].raw, ">")
		case l.text[0] == '>':
			l.quoted = !isGroupWiseMark(l.text)
		case l.text[0] == '|' && !strings.HasPrefix(l.raw, "   "): // An indented "|" is a compiler's output.
			isTable := l.text != "|" && (strings.HasSuffix(l.text, "|") || strings.HasPrefix(l.text, "|-"))
			l.quoted = belowQuote || !isTable
		default:
			l.quoted = isEmacsQuote(*l)
		}
	}
	for i := 1; i+1 < len(lines); i++ {
		if !lines[i].quoted && lines[i-1].quoted && lines[i+1].quoted {
			lines[i].quoted = isWrappedTail(lines[i-1], lines[i])
		}
	}
}

// isEmacsQuote reports whether l is quoted in Emacs's style, as in "    Ada> Yes".
func isEmacsQuote(l line) bool {
	if l.raw[0] != ' ' && l.raw[0] != '\t' {
		return false
	}
	name, rest, found := strings.Cut(l.text[:min(len(l.text), 16)], ">")
	return found && len(name) > 1 && (rest == "" || rest[0] == ' ') &&
		!strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) })
}

// isWrappedTail reports whether l is the end of the quoted line above it. A client that wraps a
// quote again pushes the last words onto a line without a mark.
func isWrappedTail(above, l line) bool {
	const narrowestWrap, longestTail = 70, 30
	word, _, _ := strings.Cut(l.text, " ")
	wouldHaveFit := len(above.raw)+1+len(word) < narrowestWrap
	if l.blank() || wouldHaveFit || len(l.text) > max(longestTail, len(word)) {
		return false
	}
	endsSentence := strings.ContainsAny(above.text[len(above.text)-1:], ".?!:")
	first, _ := utf8.DecodeRuneInString(word)
	startsSentence := unicode.IsUpper(first) && word != l.text
	return !endsSentence && !startsSentence && !isCode(above.text)
}

// isPromptSession reports whether block is commands typed at a ">" prompt, with no prose among them.
func isPromptSession(block []line) bool {
	commands := 0
	for _, l := range block {
		command := strings.TrimSpace(strings.TrimPrefix(l.text, ">"))
		switch {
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
