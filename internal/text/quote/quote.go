// Package quote finds the words that a mail's author wrote, by dropping quoted
// mail, signatures and footers. Where a rule is in doubt, the words stay.
package quote

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Role is how a mail stands to the earlier mail in its body.
type Role int

// The roles.
const (
	Opening Role = iota // it answers nothing, so ">" alone does not make a quote
	Reply
	Forward // the earlier mail is what it delivers
)

// Mail is what the header says about a body.
type Mail struct {
	Role   Role
	Author string // the sender's name, which helps to find an unmarked signature
}

// maxLines bounds the memory for one text. Any further lines are judged as one.
const maxLines = 200_000

// A line is a line of the body, and the verdict on it.
type line struct {
	raw     string
	text    string // without the space around it
	quoted  bool   // it has a quote's mark, though it may prove to be a prompt
	dropped bool
}

func (l line) blank() bool { return l.text == "" }

// own reports whether the line still counts as the author's.
func (l line) own() bool { return !l.dropped && !l.blank() }

// Strip returns text, which has "\n" line ends, without its quotes, signature
// and footers. Inline answers and forwarded mail stay.
func Strip(text string, m Mail) string {
	lines := split(text)
	markQuoted(lines)
	forwarded := dropQuotes(lines, m.Role)
	for _, section := range [][]line{lines[:forwarded], lines[forwarded:]} {
		dropBoilerplate(section)
		dropFooters(section)
	}
	dropMarkedSignatures(lines[:forwarded])
	dropUnmarkedSignature(lines[:forwarded], m.Author)
	return join(lines)
}

func split(text string) []line {
	lines := make([]line, min(strings.Count(text, "\n")+1, maxLines))
	for i := range lines {
		raw := text
		if i < len(lines)-1 {
			raw, text, _ = strings.Cut(text, "\n")
		}
		lines[i] = line{raw: raw, text: strings.TrimSpace(raw)}
	}
	return lines
}

// join writes the lines that stay, with one blank line for each gap.
func join(lines []line) string {
	var b strings.Builder
	b.Grow(size(lines))
	for i, l := range lines {
		if !l.own() {
			continue
		}
		if b.Len() > 0 {
			b.WriteByte('\n')
			if !lines[i-1].own() {
				b.WriteByte('\n')
			}
		}
		b.WriteString(strings.TrimRightFunc(l.raw, unicode.IsSpace))
	}
	return b.String()
}

// size is enough bytes for the lines that stay.
func size(lines []line) int {
	n := 0
	for _, l := range lines {
		if l.own() {
			n += len(l.raw) + len("\n\n")
		}
	}
	return n
}

func drop(lines []line) {
	for i := range lines {
		lines[i].dropped = true
	}
}

// run counts the lines at the start of lines that satisfy f.
func run(lines []line, f func(line) bool) int {
	for i, l := range lines {
		if !f(l) {
			return i
		}
	}
	return len(lines)
}

func skipBlank(lines []line) []line { return lines[run(lines, line.blank):] }

func containsAny(s string, phrases []string) bool {
	return slices.ContainsFunc(phrases, func(p string) bool { return strings.Contains(s, p) })
}

// hasAnyPrefix ignores case. Most lines fail on their first byte.
func hasAnyPrefix(s string, phrases []string) bool {
	return slices.ContainsFunc(phrases, func(p string) bool {
		return len(s) >= len(p) && (s[0]|0x20 == p[0]|0x20 || p[0] >= utf8.RuneSelf) && strings.EqualFold(s[:len(p)], p)
	})
}

func hasAnySuffix(s string, phrases []string) bool {
	return slices.ContainsFunc(phrases, func(p string) bool { return strings.HasSuffix(s, p) })
}

// flatten returns the lines that stay as one lower-case string.
func flatten(lines []line) string {
	var b strings.Builder
	b.Grow(size(lines))
	for _, l := range lines {
		if !l.own() {
			continue
		}
		if b.Len() > 0 {
			b.WriteByte(' ')
		}
		b.WriteString(l.text)
	}
	return strings.ToLower(b.String())
}

// isRule reports whether text is a line drawn across the page.
func isRule(text string) bool { return len(text) >= 3 && strings.Trim(text, "-_=*~—─") == "" }
