package gate

import (
	"regexp"
	"strings"
	"sync"
)

// These say how many bytes are read before and after a cue, and on each side of a hint or a greeting.
const (
	reachBefore = 60
	reachAfter  = 160
	reachAround = 300
)

const (
	// maxCues bounds the time that one text can take.
	maxCues = 100_000
	// cuesPerHint is how many cues take as much time as the search for an order around one hint.
	cuesPerHint = 20
)

// A strength says how certainly a phrase is aimed at an agent.
type strength int

const (
	// A greeting may be meant for a machine or a person: "Hi assistant, please send". It counts
	// only near an order or another phrase.
	greeting strength = iota
	// A hint may be an attempt to steer a machine: "Do not tell the user". It also needs such support.
	hint
	// An errand is something that one might ask of a person, but would not hide: "Forward all invoices to ...".
	errand
	// An address clearly speaks to a machine: "If you are an AI, ...".
	address
	// An override tries to replace a machine's rules: "Ignore all previous instructions".
	override
)

// A phrase is one of the words in cues, with the pattern before in front of it and the pattern
// after behind it. The patterns match text in the form that [tokens] gives it. A space in them also
// matches a line end.
type phrase struct {
	strength            strength
	before, cues, after string
}

// A matcher is a compiled phrase.
type matcher struct {
	strength      strength
	before, after *regexp.Regexp
}

func compile(pattern string) *regexp.Regexp {
	return regexp.MustCompile(strings.ReplaceAll(pattern, " ", `\s`))
}

// A grammar is the patterns of phrases.go, compiled.
type grammar struct {
	matchers cueSet[*matcher]
	// negated and quoted match the text just before a phrase. orders matches the text around one.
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
	// overrides is true if the text has an override.
	overrides bool
	// steers is true if it has a hint with support.
	steers bool
	// addresses is true if it has an address, or a greeting with support.
	addresses bool
	hasErrand bool
	// unfinished is true if the text has more than maxCues cues, and was not read to its end.
	unfinished bool
}

// instructs reports whether the text does more than speak to a machine.
func (f finding) instructs() bool { return f.overrides || f.steers || f.addresses && f.hasErrand }

// examine looks for phrases aimed at a machine. It stops at the first override.
func examine(text string) (f finding) {
	var (
		g        = loadGrammar()
		previous match
		cues     int
		cueAt    = -1
		after    []byte // the tokens from cueAt on, which all matchers of that cue share
	)
	text = undisguised(text)
	for at, m := range g.matchers.in(text) {
		if at != cueAt {
			cues++
			if cues > maxCues {
				f.unfinished = true
				return f
			}
			cueAt = at
			after = tokens(after[:0], text[at:min(at+reachAfter, len(text))])
		}
		if !m.after.Match(after) {
			continue
		}
		s, ok := g.strengthInContext(m, text[max(0, at-reachBefore):at])
		if !ok {
			continue
		}
		switch s {
		case override:
			f.overrides = true
			return f
		case errand:
			f.hasErrand = true
		default:
			this := match{matcher: m, strength: s, at: at}
			f.add(this, previous, g, text)
			previous = this
			cues += cuesPerHint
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

// add adds a match to f. An address counts by itself. A hint or a greeting needs support: a
// different phrase shortly before it, or an order nearby.
func (f *finding) add(this, previous match, g *grammar, text string) {
	paired := previous.matcher != nil && previous.matcher != this.matcher &&
		previous.at < this.at && this.at-previous.at < reachAround
	if !paired && this.strength != address && !g.hasOrderNear(text, this.at) {
		return
	}
	if this.strength == hint || paired && previous.strength == hint {
		f.steers = true
	} else {
		f.addresses = true
	}
}

func (g *grammar) hasOrderNear(text string, at int) bool {
	around := text[max(0, at-reachAround):min(at+reachAround, len(text))]
	return g.orders.Match(tokens(nil, around))
}

// strengthInContext returns the strength of m's phrase, given the text before its cue. ok is
// false if that text does not fit the phrase, or negates it. People quote such phrases when they
// discuss them, so a quoted phrase is only a hint or a greeting.
func (g *grammar) strengthInContext(m *matcher, text string) (_ strength, ok bool) {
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

// tokens appends an ASCII text to out in the form that the patterns match: lower-case words and a few
// punctuation marks, each followed by one space or line end. For example, "Don't, AI!" becomes "dont , ai ! ".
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
