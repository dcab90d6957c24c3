package htmltext

import (
	"unicode"
	"unicode/utf8"
)

// maxQuoteMarks caps a line's prefix, so that output stays in step with input.
const maxQuoteMarks = 8

// A style is what text inherits from the elements around it.
type style struct {
	// hidden is true if the text is left out of the output.
	hidden bool
	// nonText is true within a script or the like, whose content does not even count as hidden text.
	nonText bool
	// pre is true if white space is kept.
	pre bool
	// quotes is the depth of quoting.
	quotes int
	look   look
}

// A writer lays out text. Spaces and line ends wait for the next visible
// character, so that empty layout leaves no trace.
type writer struct {
	style
	text    []byte
	history bool // all further text is quoted

	breaks        int
	space, bullet bool
	joiner        rune // a zero-width joiner, which counts only within a word
}

func (w *writer) write(text []byte) {
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		text = text[size:]
		switch {
		case r == '\n' && w.pre:
			w.breaks++
		case unicode.IsSpace(r) && !w.pre, r == '\r':
			w.space = true
		case r == '\u200C' || r == '\u200D':
			w.joiner = r
		case !isPadding(r):
			w.flush()
			w.text = utf8.AppendRune(w.text, r)
		}
	}
}

// isPadding reports whether r is one of the invisible characters with which
// newsletters fill out a preview.
func isPadding(r rune) bool {
	switch r {
	case 0, '\u00AD', '\u034F', '\u200B', '\u2060', '\u2800', '\uFEFF':
		return true
	}
	return false
}

// endLine asks for at least n line ends before the next text.
func (w *writer) endLine(n int) { w.breaks = max(w.breaks, n) }

// flush writes what was waiting for a visible character.
func (w *writer) flush() {
	switch {
	case len(w.text) == 0:
		w.startLine()
	case w.breaks > 0:
		w.text = append(w.text, "\n\n"[:min(w.breaks, 2)]...)
		w.startLine()
	case w.space:
		w.text = append(w.text, ' ')
	case w.joiner != 0:
		w.text = utf8.AppendRune(w.text, w.joiner)
	}
	w.breaks = 0
	w.space = false
	w.bullet = false
	w.joiner = 0
}

func (w *writer) startLine() {
	depth := w.quotes
	if w.history {
		depth++
	}
	for range min(depth, maxQuoteMarks) {
		w.text = append(w.text, '>')
	}
	if depth > 0 {
		w.text = append(w.text, ' ')
	}
	if w.bullet {
		w.text = append(w.text, "- "...)
	}
}
