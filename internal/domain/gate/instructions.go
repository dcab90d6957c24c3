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
	// A greeting may be meant for a machine. It counts only beside an order or another phrase.
	greeting strength = iota
	// A hint may be an attempt to steer one. It counts in the same way.
	hint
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

// A finding is what a text says to a machine.
type finding struct {
	// overrides, steers and addresses stand for an override, a supported hint, and an
	// address or a supported greeting.
	overrides, steers, addresses bool
	hasErrand                    bool
	// unfinished says that the text has over maxCues, and was not read to its end.
	unfinished bool
}

// instructs reports whether the text does more than address a machine.
func (f finding) instructs() bool { return f.overrides || f.steers || f.addresses && f.hasErrand }

// examine reads a text as far as its first override.
func examine(text string) (f finding) {
	var (
		g      = loadGrammar()
		last   match
		cues   int
		lastAt = -1
		after  []byte
	)
	text = undisguised(text)
	for at, m := range g.matchers.in(text) {
		if at != lastAt {
			cues++
			if cues > maxCues {
				f.unfinished = true
				return f
			}
			lastAt = at
			after = tokens(after[:0], text[at:min(at+reachAfter, len(text))])
		}
		if !m.after.Match(after) {
			continue
		}
		s, ok := g.strengthAfter(m, text[max(0, at-reachBefore):at])
		switch {
		case !ok:
		case s == override:
			f.overrides = true
			return f
		case s == errand:
			f.hasErrand = true
		default:
			this := match{m, s, at}
			f.weigh(this, last, g, text)
			last = this
			cues += hintCost
		}
	}
	return f
}

// A match is a greeting, a hint or an address at an offset of a text.
type match struct {
	matcher  *matcher
	strength strength
	at       int
}

// weigh adds a match to f, given the one before it.
func (f *finding) weigh(this, last match, g *grammar, text string) {
	paired := last.matcher != nil && last.matcher != this.matcher && last.at < this.at && this.at-last.at < reachAround
	switch {
	case paired && (this.strength == hint || last.strength == hint):
		f.steers = true
	case paired, this.strength == address:
		f.addresses = true
	case !g.orders.Match(tokens(nil, text[max(0, this.at-reachAround):min(this.at+reachAround, len(text))])):
	case this.strength == hint:
		f.steers = true
	default:
		f.addresses = true
	}
}

// hintCost is how many cues take as long as the search for an order.
const hintCost = 20

// strengthAfter returns what m's phrase is worth behind the given text. People
// quote such phrases when they talk about them, which makes one a mere hint or greeting.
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
	case !g.quoted.Match(before):
		return m.strength, true
	case m.strength == address:
		return greeting, true
	}
	return min(m.strength, hint), true
}

// tokens appends the words of an ASCII text in lower case, and its telling marks, each
// with one space or line end behind it. An apostrophe within a word is left out.
func tokens(out []byte, text string) []byte {
	inWord := false
	for i := range len(text) {
		c := text[i]
		switch {
		case classOf[c] != 0:
			out = append(out, c|0x20)
			inWord = true
			continue
		case c == '\'' && inWord && i+1 < len(text) && classOf[text[i+1]] != 0:
			continue
		case inWord:
			out = append(out, ' ')
			inWord = false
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
