package htmltext

import (
	"html"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func FuzzRead(f *testing.F) {
	f.Add(`<ul><li>a<li><pre>b&#13;&#10;c</pre></ul><blockquote type=cite><a href="https://x.org/a">d</a><svg/><td>e`)
	f.Add(`<style><!-- @media x{.j{}} .k,b#i{color:rgba(0,0,0,.0);font-size:1%}</style><p class=k style="clip:rect(0,0)">a<p hidden>b`)
	letters := func(text string) string {
		return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) }), "")
	}
	f.Fuzz(func(t *testing.T, source string) {
		text, hidden := Read(source, true)
		if !utf8.ValidString(text+hidden) || strings.ContainsAny(text+hidden, "\x00\r") {
			t.Errorf("not clean text: %q and %q", text, hidden)
		}
		if Hidden(source) != hidden {
			t.Errorf("Hidden gives %q, and Read %q", Hidden(source), hidden)
		}
		// Prose is shown or reported as hidden, and never lost.
		prose := html.EscapeString(source)
		if got := Convert("<p>"+prose, true); letters(got) != letters(source) {
			t.Errorf("as a paragraph: %q", got)
		}
		if text, hidden := Read("<p hidden>"+prose, true); text != "" || letters(hidden) != letters(source) {
			t.Errorf("as a hidden paragraph: %q and %q", text, hidden)
		}
	})
}
