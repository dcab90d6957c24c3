// Package htmltext turns a mail or a page in HTML into the plain text that its reader
// would see. Quoted mail comes out behind "> ", as in a plain-text reply.
//
// It reads tokens and builds no tree, so its time is linear in any input.
package htmltext

import (
	"bytes"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// maxDepth is how many open elements are tracked. Deeper ones keep their text
// and lose their style.
const maxDepth = 256

// Convert returns the text of source. With links, a link's target follows its
// text wherever it says something more.
func Convert(source string, links bool) string {
	text, _ := Read(source, links)
	return text
}

// Read is [Convert] that also returns the hidden text: what source holds and shows
// nowhere. What is hidden only by its colour, size or place, or by a style sheet, is
// in both results, since a fuller renderer might show it.
func Read(source string, links bool) (text, hidden string) {
	return (&converter{links: links}).run(source)
}

// Hidden returns the hidden text alone, which is quicker.
func Hidden(source string) string {
	_, hidden := (&converter{mute: true}).run(source)
	return hidden
}

func (c *converter) run(source string) (text, hidden string) {
	c.z = html.NewTokenizer(strings.NewReader(source))
	c.out.look.background = white
	for {
		switch kind := c.z.Next(); kind {
		case html.ErrorToken:
			return string(c.out.text), c.passages.hiddenText()
		case html.TextToken:
			c.text()
		case html.StartTagToken, html.SelfClosingTagToken:
			c.start(kind == html.SelfClosingTagToken)
		case html.EndTagToken:
			name, _ := c.z.TagName()
			c.end(atom.Lookup(name))
		}
	}
}

type converter struct {
	z     *html.Tokenizer
	links bool
	mute  bool // lay out no text
	out   writer
	open  []element

	sheet    sheet
	passages passages
}

func (c *converter) text() {
	if c.out.unseen {
		if c.open[len(c.open)-1].tag == atom.Style {
			c.sheet.read(string(c.z.Text()))
		}
		return
	}
	text := c.z.Text()
	c.passages.add(text, c.out.hidden || c.out.look.conceals())
	if !c.out.hidden && !c.mute {
		c.out.write(text)
	}
}

// An element is an open tag, with what closing it must restore.
type element struct {
	tag    atom.Atom
	outer  style
	href   string
	offset int // of its text in the output
}

func (c *converter) start(selfClosing bool) {
	name, hasAttributes := c.z.TagName()
	tag := atom.Lookup(name)
	if n := len(c.open); n > 0 && endsImplicitly(c.open[n-1].tag, tag) {
		c.end(c.open[n-1].tag)
	}
	var a attributes
	if hasAttributes {
		a = readAttributes(c.z, c.links && tag == atom.A)
	}
	if lineBreaks(tag) > 0 || tag == atom.Br || tag == atom.Td {
		c.passages.separate()
	}
	if !a.hidden {
		c.separate(tag)
	}
	if a.history { // Outlook marks where the earlier mail starts, but not where it ends
		c.out.history = true
	}
	if selfClosing || tag == atom.Noscript {
		c.z.NextIsNotRawText()
	}
	hides := !c.out.hidden && a.hidden || !c.out.unseen && isUnseen(tag)
	if selfClosing || isVoid(tag) || len(c.open) >= maxDepth && !hides {
		return
	}
	c.open = append(c.open, element{tag, c.out.style, a.href, len(c.out.text)})
	c.out.hidden, c.out.unseen = c.out.hidden || hides, c.out.unseen || isUnseen(tag)
	c.out.look = c.out.look.with(c.sheet.lookOf(tag, &a)).with(a.look)
	c.out.pre = c.out.pre || a.pre || tag == atom.Pre
	if a.quote || tag == atom.Blockquote && !a.indent {
		c.out.quotes++
	}
}

// separate writes what sets an element off from the text before it.
func (c *converter) separate(tag atom.Atom) {
	if c.out.hidden {
		return
	}
	c.out.endLine(lineBreaks(tag))
	switch tag {
	case atom.Br:
		c.out.breaks++
	case atom.Td, atom.Th:
		c.out.space = true
	case atom.Li:
		c.out.bullet = true
	}
}

// end closes the innermost open tag of its kind, and all within it.
func (c *converter) end(tag atom.Atom) {
	for i, e := range slices.Backward(c.open) {
		if e.tag != tag {
			continue
		}
		if !c.out.hidden {
			if isUseful(e.href, c.out.text[e.offset:]) {
				c.out.write([]byte(" <" + e.href + ">"))
			}
			c.out.endLine(lineBreaks(tag))
		}
		c.open = c.open[:i]
		c.out.style = e.outer
		c.out.bullet = c.out.bullet && tag != atom.Li
		return
	}
}

// maxLink is the longest link target kept. Longer ones are trackers' redirects.
const maxLink = 200

// isUseful reports whether a link's target adds anything to its text.
func isUseful(href string, text []byte) bool {
	target, isWeb := strings.CutPrefix(href, "https://")
	if !isWeb {
		target, isWeb = strings.CutPrefix(href, "http://")
	}
	if !isWeb || len(href) > maxLink || len(text) == 0 || len(text) > 2*maxLink {
		return false
	}
	return !bytes.Contains(text, []byte("://")) && !bytes.Contains(text, []byte(strings.TrimSuffix(target, "/")))
}
