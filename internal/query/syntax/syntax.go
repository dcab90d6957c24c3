// Package syntax reads the query language, which docs/queries.md describes.
//
// People type questions and paste error messages into the same box as operators. So a quotation
// mark, a bracket or a keyword that does not fit the grammar is only text. An operator that Skein
// cannot apply is an error, since ignoring it would give an answer that looks right.
package syntax

import (
	"slices"
	"strings"
)

// A Query is a parsed query. A message matches it fully if it matches all three lists.
type Query struct {
	// Required decides which messages may be found at all.
	Required []Node
	// Identifiers are unquoted words such as INV-2026-0418, for which nothing similar will do.
	Identifiers []Node
	// Words are the other unquoted words. A search by relevance ranks by them, and requires none.
	Words []Node
	// Question is all the text that the query asks for, without operators and exclusions.
	Question string
	// Unsearchable is a quoted text without a letter or digit, which had to be ignored, or "".
	Unsearchable string
}

// Parts returns all that a message must match in order to match q fully.
func (q Query) Parts() []Node { return slices.Concat(q.Required, q.Identifiers, q.Words) }

// A Node is a part of a query: a [Text], a [Condition], an [All], an [Any] or a [Not].
// Its String is how one would type it.
type Node interface{ String() string }

// A Text is a word or a phrase.
type Text struct {
	// Field is [Subject] or [Filename], or "" for anywhere in the message.
	Field, Value string
	// Quoted asks for exactly these words, and Prefix lets the last one go on.
	Quoted, Prefix bool

	// loose is true as long as nothing around the word makes it required.
	loose bool
}

// The fields of a [Text].
const (
	Subject  = "subject"
	Filename = "filename"
)

// A Condition is an operator that is not about text, such as label:work.
type Condition struct{ Operator, Value string }

type (
	// All matches if each of its nodes does.
	All []Node
	// Any matches if one of its nodes does.
	Any []Node
	// Not matches if its node does not.
	Not struct{ Node Node }
)

func (t Text) String() string {
	text := t.Value
	if t.Quoted {
		text = `"` + text + `"`
	}
	if t.Prefix {
		text += "*"
	}
	if t.Field != "" {
		return t.Field + ":" + text
	}
	return text
}

func (c Condition) String() string {
	if strings.Contains(c.Value, " ") {
		return c.Operator + `:"` + c.Value + `"`
	}
	return c.Operator + ":" + c.Value
}

func (a All) String() string { return bracketed(a, " ") }
func (a Any) String() string { return bracketed(a, " OR ") }
func (n Not) String() string { return "-" + n.Node.String() }

func bracketed(nodes []Node, separator string) string {
	texts := make([]string, len(nodes))
	for i, n := range nodes {
		texts[i] = n.String()
	}
	return "(" + strings.Join(texts, separator) + ")"
}

// HasCondition reports whether one of the nodes, at any depth, is about something that only a message has.
func HasCondition(nodes ...Node) bool {
	return slices.ContainsFunc(nodes, func(n Node) bool {
		switch n := n.(type) {
		case Text:
			return n.Field != ""
		case All:
			return HasCondition(n...)
		case Any:
			return HasCondition(n...)
		case Not:
			return HasCondition(n.Node)
		}
		return true
	})
}

// AsksForText reports whether n has a word or a phrase that is not excluded.
func AsksForText(n Node) bool {
	switch n := n.(type) {
	case Text:
		return true
	case All:
		return slices.ContainsFunc(n, AsksForText)
	case Any:
		return slices.ContainsFunc(n, AsksForText)
	}
	return false
}
