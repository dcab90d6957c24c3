package syntax

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/skein/skein/internal/base/usererr"
	"github.com/skein/skein/internal/text/analysis"
)

// The limits of a query.
const (
	MaxBytes = 64 << 10
	// MaxParts bounds the operators, phrases and other words that a query requires or excludes.
	MaxParts = 64
	maxDepth = 20
	// minPrefixLetters keeps a prefix from matching most of the words there are.
	minPrefixLetters = 2
)

// Parse reads a query. Its error is a [usererr.Invalid].
//
// The grammar is Gmail's, in which OR binds more tightly than a space:
//
//	sequence = choice { [ "AND" ] choice }
//	choice   = operand { "OR" operand }
//	operand  = ( "-" | "NOT" ) operand | [ operator ":" ] ( "(" sequence ")" | phrase | word )
func Parse(text string) (Query, error) { return parse(text, true) }

// ParseText is [Parse] for a search of something other than messages. It takes an operator for a word.
func ParseText(text string) (Query, error) { return parse(text, false) }

func parse(text string, operators bool) (Query, error) {
	if len(text) > MaxBytes {
		return Query{}, invalid("the query has %d bytes; use at most %d", len(text), MaxBytes)
	}
	p := parser{scanner: scanner{rest: strings.ToValidUTF8(text, " ")}, operators: operators}
	nodes, err := p.sequence("")
	if err != nil {
		return Query{}, err
	}
	if len(p.question) == 1 && p.ifAlone != nil {
		return Query{}, p.ifAlone
	}
	q := Query{Question: strings.Join(p.question, " "), Unsearchable: p.unsearchable}
	q.add(nodes, len(p.question))
	if n := countParts(q.Required...); n > MaxParts {
		return Query{}, invalid("the query has %d filters and exact parts; use at most %d", n, MaxParts)
	}
	return q, nil
}

// add sorts the nodes into q's lists. size is the number of words and phrases that the query asks for.
func (q *Query) add(nodes []Node, size int) {
	for _, n := range nodes {
		text, _ := n.(Text)
		switch group, isGroup := n.(All); {
		case isGroup:
			q.add(group, size)
		case !text.loose:
			q.Required = append(q.Required, n)
		case isIdentifier(text.Value, size) && len(q.Identifiers) < MaxParts:
			q.Identifiers = append(q.Identifiers, n)
		default:
			q.Words = append(q.Words, n)
		}
	}
}

func countParts(nodes ...Node) (n int) {
	for _, node := range nodes {
		switch node := node.(type) {
		case All:
			n += countParts(node...)
		case Any:
			n += countParts(node...)
		case Not:
			n += countParts(node.Node)
		default:
			n++
		}
	}
	return n
}

func invalid(format string, args ...any) error {
	return usererr.Errorf(usererr.Invalid, format, args...)
}

// A parser's methods take the operator that applies to what they read, as "from" does in
// from:(ada OR ben). They return a nil node for text without a word, such as a dash.
type parser struct {
	scanner
	operators bool
	// depth counts the brackets and exclusions around the place that is being read.
	depth int
	// excluded is true within an odd number of exclusions.
	excluded     bool
	question     []string
	unsearchable string
	// previous is the last operand as it was typed, if that was an unquoted word. hasBegun is false before the first.
	previous string
	hasBegun bool
	// ifAlone is the error of a query that asks for just one word.
	ifAlone error
}

// not takes the keyword NOT, unless it is emphasis, as in "does NOT work", or shouting, as in "404 NOT FOUND".
func (p *parser) not() bool {
	before := p.scanner
	if !p.keyword("NOT") {
		return false
	}
	isEmphasis := analysis.IsStopWord(p.previous)
	afterShouting := !p.hasBegun || p.previous != "" && !strings.ContainsFunc(p.previous, unicode.IsLower)
	if isEmphasis || afterShouting && shouted.MatchString(p.rest) {
		p.scanner = before
		return false
	}
	return true
}

var shouted = regexp.MustCompile(`^\s+\p{Lu}{2,}[?,.;!)"]*(?:\s|$)`)

func (p *parser) sequence(operator string) (nodes All, _ error) {
	afterAnd := false
	for !p.atEnd() {
		n, err := p.choice(operator)
		if err != nil {
			return nil, err
		}
		beforeAnd := p.keyword("AND")
		if n != nil {
			if afterAnd || beforeAnd {
				n = required(n)
			}
			nodes = append(nodes, n)
		}
		afterAnd = beforeAnd
	}
	return nodes, nil
}

// required returns n with no loose word in it.
func required(n Node) Node {
	switch n := n.(type) {
	case Text:
		n.loose = false
		return n
	case All:
		for i := range n {
			n[i] = required(n[i])
		}
	}
	return n
}

func (p *parser) choice(operator string) (Node, error) {
	var choices Any
	for more := true; more; more = p.keyword("OR") {
		n, err := p.operand(operator)
		if err != nil {
			return nil, err
		}
		if n != nil {
			choices = append(choices, n)
		}
	}
	switch len(choices) {
	case 0:
		return nil, nil
	case 1:
		return choices[0], nil
	}
	return choices, nil
}

func (p *parser) operand(operator string) (Node, error) {
	p.skipSpace()
	if p.depth > maxDepth {
		return nil, invalid("the query has brackets and exclusions more than %d deep; use fewer", maxDepth)
	}
	if p.minus() || p.not() {
		return p.exclusion(operator)
	}
	if p.operators && operator == "" {
		var err error
		operator, err = p.operator()
		if err != nil {
			return nil, err
		}
		if operator != "" && p.minus() { // as in from:-ada
			return p.exclusion(operator)
		}
	}
	if spacedCodeLength(p.rest) == 0 && p.openBracket() { // A telephone number may begin with one.
		return p.group(operator)
	}
	return p.leaf(operator)
}

func (p *parser) exclusion(operator string) (Node, error) {
	p.depth++
	p.excluded = !p.excluded
	n, err := p.operand(operator)
	p.excluded = !p.excluded
	p.depth--
	if err != nil || n == nil {
		return nil, err
	}
	return Not{n}, nil
}

func (p *parser) group(operator string) (Node, error) {
	p.depth++
	nodes, err := p.sequence(operator)
	p.depth--
	p.closeBracket()
	switch {
	case err != nil:
		return nil, err
	case len(nodes) == 0 && operator != "":
		return nil, errNoValue(operator)
	case len(nodes) == 0:
		return nil, nil
	case len(nodes) == 1:
		return nodes[0], nil
	}
	return nodes, nil
}

func (p *parser) leaf(operator string) (Node, error) {
	isText := operator == "" || operator == Subject || operator == Filename
	value, quoted := p.phrase()
	if !quoted && operator != "" && p.atQuote() {
		return nil, invalid("the value of %s: has no closing quotation mark; add one", operator)
	}
	if !quoted {
		value = p.word(isText)
	}
	p.hasBegun = true
	p.previous = ""
	if operator == "" && !quoted {
		p.previous = value
	}
	if !isText {
		return condition(operator, value, quoted)
	}

	t := Text{Field: operator, Quoted: quoted}
	t.Value, t.Prefix = cutStar(value)
	t.loose = operator == "" && !quoted && !t.Prefix
	if !p.excluded {
		p.question = append(p.question, t.Value)
	}
	switch words := analysis.WordsOf(t.Value); {
	case len(words) == 0 && operator != "":
		return nil, invalid("%s has no letter or digit, and only those can be searched for; add one, or leave it out", t)
	case len(words) == 0:
		if quoted && strings.TrimSpace(value) != "" {
			p.unsearchable = value
		}
		return nil, nil
	case t.Prefix && len(words) == 1 && utf8.RuneCountInString(words[0]) < minPrefixLetters && !isHan(words[0]):
		tooShort := invalid("%s would match too many words; give at least %d letters before the *", t, minPrefixLetters)
		if operator != "" || quoted || p.excluded {
			return nil, tooShort
		}
		p.ifAlone = tooShort // In a question it is a name, such as A*.
		t.Prefix = false
		t.loose = true
	}
	return t, nil
}

// cutStar removes the star that makes a prefix. One of a pair, as in *this*, is emphasis.
func cutStar(value string) (_ string, isPrefix bool) {
	before, found := strings.CutSuffix(strings.TrimRight(value, sentenceEnd), "*")
	last, _ := utf8.DecodeLastRuneInString(before)
	if !found || strings.Contains(before, "*") || !isWordRune(last) && !strings.ContainsRune("-._", last) {
		return value, false
	}
	return before, true
}
