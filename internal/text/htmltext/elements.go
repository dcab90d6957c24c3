package htmltext

import (
	"bytes"
	"cmp"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// lineBreaks returns how many line ends separate an element from its neighbours.
func lineBreaks(tag atom.Atom) int {
	switch tag {
	case atom.P, atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6, atom.Hr, atom.Pre:
		return 2
	case atom.Address, atom.Article, atom.Aside, atom.Blockquote, atom.Caption, atom.Center, atom.Dd,
		atom.Details, atom.Div, atom.Dl, atom.Dt, atom.Fieldset, atom.Figcaption, atom.Figure, atom.Footer,
		atom.Form, atom.Header, atom.Legend, atom.Li, atom.Main, atom.Nav, atom.Ol, atom.Section,
		atom.Summary, atom.Table, atom.Tr, atom.Ul:
		return 1
	}
	return 0
}

// isVoid reports whether an element has no end tag.
func isVoid(tag atom.Atom) bool {
	switch tag {
	case atom.Area, atom.Base, atom.Br, atom.Col, atom.Embed, atom.Hr, atom.Img, atom.Input,
		atom.Link, atom.Meta, atom.Param, atom.Source, atom.Track, atom.Wbr:
		return true
	}
	return false
}

// isNonText reports whether an element's content is something other than text to read, such as a script.
func isNonText(tag atom.Atom) bool {
	switch tag {
	case atom.Iframe, atom.Noembed, atom.Noframes, atom.Script, atom.Select, atom.Style, atom.Svg,
		atom.Template, atom.Title:
		return true
	}
	return false
}

// endsImplicitly reports whether next closes open, whose end tag is optional.
func endsImplicitly(open, next atom.Atom) bool {
	switch open {
	case atom.P:
		return lineBreaks(next) > 0
	case atom.Td, atom.Th:
		return next == atom.Td || next == atom.Th || next == atom.Tr
	case atom.Li, atom.Tr, atom.A:
		return next == open
	}
	return false
}

// attributes is what a tag's attributes mean for its text.
type attributes struct {
	href    string
	hidden  bool
	pre     bool
	quote   bool // it holds quoted mail
	history bool // quoted mail runs from here to the end
	indent  bool // it has no border, so a blockquote is a mere indent

	class, id string
	look      look
}

func readAttributes(z *html.Tokenizer, wantHref bool) attributes {
	var a attributes
	cited := false
	for more := true; more; {
		var key, value []byte
		key, value, more = z.TagAttr()
		switch string(key) {
		case "href":
			if wantHref {
				a.href = string(bytes.TrimSpace(value))
			}
		case "hidden":
			a.hidden = true
		case "type":
			cited = string(value) == "cite"
		case "style":
			a.readStyle(strings.ToLower(string(value)))
		case "class":
			a.class = strings.ToLower(string(value))
			a.readNames(a.class)
		case "id":
			a.id = strings.ToLower(string(value))
			a.readNames(a.id)
		case "color", "text":
			a.look.colour = cmp.Or(a.look.colour, parseColour(strings.ToLower(string(value))))
		case "bgcolor", "background":
			a.look.background = cmp.Or(a.look.background, parseColour(strings.ToLower(string(value))))
		}
	}
	a.indent = a.indent && !cited
	return a
}

// readNames recognises the classes and ids that mail clients and newsletter templates use. It
// ignores Gmail's div.gmail_quote, which also has inline answers in it. The quotes there are blockquotes.
func (a *attributes) readNames(names string) {
	for name := range strings.FieldsSeq(names) {
		switch name {
		case "preheader", "preview-text", "mcnpreviewtext":
			a.hidden = true
		case "yahoo_quoted", "olk_src_body_section", "zmail_extra":
			a.quote = true
		case "divrplyfwdmsg":
			a.history = true
		}
	}
}

func (a *attributes) readStyle(style string) {
	var flat, clipped bool
	for property, value := range declarations(style) {
		a.look.set(property, value)
		switch property {
		case "display", "visibility", "opacity":
			a.hidden = a.hidden || value == "none" || value == "hidden" || value == "0"
		case "height", "max-height":
			flat = flat || value == "0" || value == "0px"
		case "overflow":
			clipped = value == "hidden"
		case "white-space":
			a.pre = strings.HasPrefix(value, "pre")
		case "border":
			a.indent = value == "none" && !strings.Contains(style, "border-left")
		}
	}
	a.hidden = a.hidden || flat && clipped
}
