package quote

import (
	"slices"
	"strings"
)

// A scan goes down a body and drops the earlier mail in it.
type scan struct {
	role       Role
	written    int  // bytes of the author's text so far
	attributed bool // an attribution has shown that ">" marks quotes here
	indenting  bool // or that an indent does
}

// dropQuotes returns the index at which forwarded mail starts, or len(lines).
func dropQuotes(lines []line, role Role) int {
	s := scan{role: role}
	for i := 0; i < len(lines); {
		rest := lines[i:]
		switch {
		case !rest[0].own():
			i++
		case s.indenting && isIndented(rest[0]):
			rest[0].dropped = true
		case s.startsForward(rest):
			if body := skipBlank(rest[1:]); rest[0].quoted || len(body) > 0 && body[0].quoted {
				unquote(rest)
			}
			return i
		case rest[0].quoted:
			i += s.quotedBlock(rest)
		default:
			i += s.unquotedLine(rest)
		}
	}
	return len(lines)
}

func (s *scan) startsForward(lines []line) bool {
	first := lines[0]
	if first.quoted {
		if s.attributed {
			return false
		}
		// Apple Mail and the HTML of Outlook put a forward inside a quote.
		inner := slices.Clone(lines[:min(len(lines), 8)])
		unquote(inner)
		lines = skipBlank(inner)
		if len(lines) == 0 || lines[0].quoted {
			return false
		}
	}
	return isForwardMark(lines[0].text) || s.role == Forward && historyHeader(lines) > 0
}

// quotedBlock judges the run of marked lines that starts lines, and counts it.
func (s *scan) quotedBlock(lines []line) int {
	n := run(lines, func(l line) bool { return l.quoted })
	block := lines[:n]
	if _, certain := readAttribution(strings.ToLower(strings.TrimLeft(block[0].text, "> "))); certain {
		s.attributed = true
	}
	hasOutput := n < len(lines) && !lines[n].blank()
	if isQuote := s.attributed || s.role == Reply; isQuote && (!isSession(block) || s.attributed && !hasOutput) {
		drop(block)
	}
	return n
}

// unquotedLine drops what lines[0] introduces, if anything, and returns how many
// lines it has dealt with.
func (s *scan) unquotedLine(lines []line) int {
	n := historyHeader(lines)
	if n > 0 && s.role == Opening && !isHistoryMark(lines[0].text) {
		return n // a mail pasted in, which is as good as forwarded
	}
	if n == 0 {
		n = attribution(lines)
	}
	if n == 0 {
		s.written += len(lines[0].text)
		return 1
	}

	const greeting = 25 // bytes that may stand above a quote in a reply that follows it
	below := skipBlank(lines[n:])
	switch {
	case len(below) == 0:
	case below[0].quoted:
		s.attributed = true
		drop(below[:run(below, func(l line) bool { return l.quoted })])
	case quoteFollows(below):
		s.attributed = true
	case s.role != Reply && !isHistoryMark(lines[0].text):
		return n
	case isIndented(below[0]) && historyHeader(lines) == 0: // Outlook for Mac quotes by indent
		s.indenting = true
	case s.written > greeting || s.written > 0 && historyHeader(lines) > 0:
		drop(below) // nothing marks where the earlier mail ends
	}
	drop(lines[:n])
	return n
}

// quoteFollows reports whether only a remark, such as "[snip]", stands between
// the start of lines and a quote that has no attribution of its own.
func quoteFollows(lines []line) bool {
	const remark = 4
	for i, l := range lines[:min(len(lines), remark+1)] {
		if l.quoted || attribution(lines[i:]) > 0 {
			return l.quoted && !isIndented(lines[0])
		}
	}
	return false
}

func isIndented(l line) bool {
	return strings.HasPrefix(l.raw, "    ") || strings.HasPrefix(l.raw, "\t")
}
