package htmltext

import (
	"strings"

	"golang.org/x/net/html/atom"
)

// A sheet has the looks from a document's style sheets, by selector. Only selectors of one tag,
// one class or one id are ever looked up.
type sheet map[string]look

// read adds the rules of a style sheet. It skips nested rules, as in @media, which apply only to some screens.
func (s *sheet) read(css string) {
	depth := 0
	for piece := range strings.SplitSeq(strings.ToLower(withoutComments(css)), "}") {
		selectors, style, _ := strings.Cut(piece, "{")
		opened := strings.Count(piece, "{")
		if depth == 0 && opened == 1 {
			s.add(selectors[strings.LastIndexByte(selectors, ';')+1:], style)
		}
		depth = max(0, depth+opened-1)
	}
}

func (s *sheet) add(selectors, style string) {
	var l look
	for property, value := range declarations(style) {
		l.set(property, value)
	}
	if l == (look{}) {
		return
	}
	if *s == nil {
		*s = sheet{}
	}
	for selector := range strings.SplitSeq(selectors, ",") {
		selector = strings.TrimSpace(selector)
		(*s)[selector] = (*s)[selector].with(l)
	}
}

// withoutComments drops CSS comments, and the "<!--" that once hid a sheet from old browsers.
func withoutComments(css string) string {
	var b strings.Builder
	for css = strings.TrimPrefix(strings.TrimSpace(css), "<!--"); css != ""; {
		before, comment, _ := strings.Cut(css, "/*")
		b.WriteString(before)
		_, css, _ = strings.Cut(comment, "*/")
	}
	return b.String()
}

// lookOf returns the look of an element before its own style.
func (s sheet) lookOf(tag atom.Atom, a *attributes) (l look) {
	if tag == atom.A {
		l.colour = unknown // Links have a colour of their own.
	}
	if len(s) == 0 {
		return l
	}
	name := tag.String()
	l = l.with(s[name])
	for class := range strings.FieldsSeq(a.class) {
		l = l.with(s["."+class]).with(s[name+"."+class])
	}
	if a.id != "" {
		l = l.with(s["#"+a.id]).with(s[name+"#"+a.id])
	}
	return l
}
