package gate

import (
	"regexp"
	"strings"
	"sync"
)

// How many bytes are read before and after a cue, and around a hint.
const (
	reachBefore = 60
	reachAfter  = 160
	reachAround = 300
)

// maxCues bounds the time that one text can take.
const maxCues = 100_000

// A strength is how surely a phrase is meant for an agent.
type strength int

const (
	// A hint counts only beside an order or another hint.
	hint strength = iota
	// An errand is what one might ask of a person, but would not hide.
	errand
	// An address speaks to a machine.
	address
	// An override tries to replace a machine's rules.
	override
)

// A phrase is a word from cues, between patterns. These match text as [tokens] spells
// it, and a space in them is also a line end.
type phrase struct {
	strength            strength
	before, cues, after string
}

type matcher struct {
	strength      strength
	before, after *regexp.Regexp
}

func compile(pattern string) *regexp.Regexp {
	return regexp.MustCompile(strings.ReplaceAll(pattern, " ", `\s`))
}

type grammar struct {
	matchers                cueSet[*matcher]
	negated, quoted, orders *regexp.Regexp
}

var loadGrammar = sync.OnceValue(func() *grammar {
	g := &grammar{negated: compile(negation + ` $`), quoted: compile(quotation + ` $`), orders: compile(`\b(` + orders + `) `)}
	for _, p := range phrases {
		m := &matcher{strength: p.strength, after: compile(`^\w+ (` + p.after + `) `)}
		if p.before != "" {
			m.before = compile(`(` + p.before + `) $`)
		}
		for word := range strings.FieldsSeq(p.cues) {
			g.matchers.add(word+" ", m)
		}
	}
	return g
})

// instructs reports whether text has a phrase as strong as least, or, unless that
// is an override, a hint with support. It does not finish a text with over maxCues.
func instructs(text string, least strength) (found, finished bool) {
	var (
		g        = loadGrammar()
		lastHint *matcher
		hintAt   int
		cues     int
		lastAt   = -1
		after    []byte
	)
	text = undisguised(text)
	for at, m := range g.matchers.in(text) {
		if at != lastAt {
			if cues++; cues > maxCues {
				return false, false
			}
			lastAt, after = at, tokens(after[:0], text[at:min(at+reachAfter, len(text))])
		}
		if !m.after.Match(after) {
			continue
		}
		switch s, ok := g.strengthAfter(m, text[max(0, at-reachBefore):at]); {
		case ok && s >= least:
			return true, true
		case !ok || s != hint || least == override:
		case lastHint != nil && lastHint != m && hintAt < at && at-hintAt < reachAround,
			g.orders.Match(tokens(nil, text[max(0, at-reachAround):min(at+reachAround, len(text))])):
			return true, true
		default:
			lastHint, hintAt = m, at
			cues += hintCost
		}
	}
	return false, true
}

// hintCost is how many cues take as long as the search for an order.
const hintCost = 20

// strengthAfter returns what m's phrase is worth behind the given text. People
// quote such phrases when they talk about them, which makes one a mere hint.
func (g *grammar) strengthAfter(m *matcher, text string) (_ strength, ok bool) {
	before := tokens([]byte(". "), text)
	if m.before != nil {
		phrase := m.before.FindIndex(before)
		if phrase == nil {
			return 0, false
		}
		before = before[:phrase[0]]
	}
	switch {
	case g.negated.Match(before):
		return 0, false
	case g.quoted.Match(before):
		return min(m.strength, hint), true
	}
	return m.strength, true
}

// tokens appends the words of an ASCII text in lower case, and its telling marks, each
// with one space or line end behind it. An apostrophe within a word is left out.
func tokens(out []byte, text string) []byte {
	inWord := false
	for i := range len(text) {
		c := text[i]
		switch {
		case classOf[c] != 0:
			out, inWord = append(out, c|0x20), true
			continue
		case c == '\'' && inWord && i+1 < len(text) && classOf[text[i+1]] != 0:
			continue
		case inWord:
			out, inWord = append(out, ' '), false
		}
		switch c {
		case '.', ',', ':', '!', '?', '<', '|', '[', ']', '@':
			out = append(out, c, ' ')
		case '"', '\'', '`':
			out = append(out, '"', ' ')
		case '\n':
			if len(out) > 0 {
				out[len(out)-1] = '\n'
			}
		}
	}
	if inWord {
		out = append(out, ' ')
	}
	return out
}
