package tombstone

import (
	"iter"
	"slices"
	"strings"

	"github.com/skein/skein/internal/text/analysis"
	"github.com/skein/skein/internal/text/quote"
)

// An author is whose a quote is said to be.
type author int

const (
	unknownAuthor author = iota
	forgottenAuthor
	otherAuthor
)

// A block is a stretch of lines that are of one kind, and quoted equally deep.
type block struct {
	lines []line
	kind  quote.Kind
	// by is the author of the earlier mail that the lines belong to.
	by author
}

// blocks divides a text. authorIn reads the lines that introduce an earlier mail.
func (t *text) blocks(written string, authorIn func(introduction []line) author) iter.Seq[block] {
	return func(yield func(block) bool) {
		outline := quote.OutlineOf(t.source, written)
		authors := map[int]author{} // by the depth of quoting
		var introduction *block     // of the next quote
		for rest := t.lines; len(rest) > 0; {
			b := block{kind: outline.Line(rest[0].index)}
			depth := rest[0].depth()
			n := 1
			for n < len(rest) && outline.Line(rest[n].index) == b.kind && rest[n].depth() == depth {
				n++
			}
			b.lines = rest[:n]
			rest = rest[n:]

			isQuote := b.kind == quote.Quoted || b.kind == quote.Unsure
			switch {
			case b.kind == quote.Author:
				b.by = authorIn(b.lines)
				introduction = &b
			case introduction == nil:
				b.by = authors[depth]
			case isQuote:
				b.by = introduction.authorAt(depth)
				authors[depth] = b.by
				introduction = nil
			default:
				b.by = introduction.by
			}
			if !yield(b) {
				return
			}
		}
	}
}

// authorAt returns the author of the quote that b introduces. Where "Ben wrote:" has no deeper
// quote below it, nothing marks where his words end and the answer to them begins.
func (b *block) authorAt(depth int) author {
	last := b.lines[len(b.lines)-1]
	if b.by == otherAuthor && depth <= last.depth() && strings.HasSuffix(last.text, ":") {
		return unknownAuthor
	}
	return b.by
}

func (l line) depth() int {
	return strings.Count(strings.TrimSuffix(l.text, strings.TrimLeft(l.text, "> ")), ">")
}

// A quoteFinder strikes forgotten words in the earlier mail that a text holds. It leaves alone
// the quotes that are said to be someone else's.
type quoteFinder struct {
	has func(hash) bool
	// anyAuthor says that the forgotten senders are not known, so that no one counts as someone else.
	anyAuthor bool
	// strict strikes only what shows that the forgotten mail itself is quoted. Its sender's name
	// does not, nor does a quote under any other name.
	strict bool
	// named strikes only in the quotes that are said to be the forgotten sender's.
	named bool
	// unsure holds the lines that it has struck although the own text has them.
	unsure map[string]bool
}

// strike leaves the lines of written alone, but for those of an unmarked quote.
func (f *quoteFinder) strike(source, written string) *text {
	t := parse(source)
	inRun := t.findRuns(f.has)
	for b := range t.blocks(written, func(introduction []line) author { return f.authorIn(t, introduction) }) {
		switch {
		case f.named && b.by != forgottenAuthor:
		case b.kind == quote.Author, b.kind == quote.Header:
			f.strikeIntroduction(t, b, inRun)
		case b.kind == quote.Quoted && b.by != otherAuthor:
			f.strikeQuote(t, b, inRun)
		case b.kind == quote.Unsure && b.by == forgottenAuthor:
			f.strikeUnsure(t, b, inRun)
		}
	}
	return t
}

// findNames says of each word of some lines whether it is in the forgotten sender's name or address.
func (f *quoteFinder) findNames(t *text, lines []line) []bool {
	return findPhrases(t.words[lines[0].from:lines[len(lines)-1].to], asName, f.has, maxPhraseWords)
}

func (f *quoteFinder) authorIn(t *text, introduction []line) author {
	isForgotten := func(address string) bool { return f.has(authorHash(address)) }
	found := unknownAuthor
	for _, l := range introduction {
		addresses := addressesIn(l.text)
		// A list may put its own address beside a poster's name.
		hasName := slices.Contains(f.findNames(t, []line{l}), true) && (len(addresses) == 0 || strings.Contains(l.text, " via "))
		if hasName || slices.ContainsFunc(addresses, isForgotten) || f.anyAuthor {
			return forgottenAuthor
		}
		if len(addresses) > 0 || f.strict {
			found = otherAuthor
		}
	}
	return found
}

func (f *quoteFinder) strikeIntroduction(t *text, b block, inRun []bool) {
	isName := f.findNames(t, b.lines)
	start := b.lines[0].from
	for _, l := range b.lines {
		for i := l.from; i < l.to && !f.strict; i++ {
			t.struck[i] = b.by != otherAuthor && inRun[i] || isName[i-start] && (b.by != otherAuthor || b.kind == quote.Header)
		}
		// Another's mail has the subject from the forgotten one only as a reply or a forward.
		_, value, _ := strings.Cut(strings.Replace(l.text, "：", ":", 1), ":")
		value = strings.Trim(value, "* ")
		if hasTopic(value, f.has) && (b.by != otherAuthor || analysis.HasReplyMark(value) && !f.strict) {
			fill(t.struck[l.from+1 : l.to]) // The field's name stays.
		}
	}
}

// strikeQuote strikes the runs in some quoted lines. Anyone may write the same short line, so those
// go only where the quote is evidently of the forgotten mail: it is said to be its sender's, or
// has a run, or is made of such lines for the most part.
func (f *quoteFinder) strikeQuote(t *text, b block, inRun []bool) {
	var inRuns, inLines int // words
	for _, l := range b.lines {
		struck := t.struck[l.from:l.to]
		// Without quote marks, a line that begins with other words may be an answer typed into the history.
		if first := slices.Index(inRun[l.from:l.to], true); first < stride || l.depth() > 0 {
			copy(struck, inRun[l.from:l.to])
			widen(struck)
		}
		for from, to := range stretches(struck) {
			inRuns += t.tellingLength(l.from+from, l.from+to)
		}
		if !slices.Contains(struck, true) && f.has(t.hash(asLine, l.from, l.to)) {
			inLines += len(struck)
		}
	}
	from := b.lines[0].from
	to := b.lines[len(b.lines)-1].to
	if inLines == 0 && !slices.Contains(t.struck[from:to], true) {
		return
	}
	mostly := 2*(inRuns+inLines) >= t.tellingLength(from, to)
	if f.strict && !mostly && inRuns < leastPastedWords {
		clear(t.struck[from:to])
		return
	}
	for _, l := range b.lines {
		if (b.by == forgottenAuthor || inRuns > 0 || mostly) && f.has(t.hash(asLine, l.from, l.to)) {
			fill(t.struck[l.from:l.to])
		}
	}
}

// strikeUnsure strikes the lines that are the forgotten mail's in whole, where they first stand. A
// short one must follow such a line. Whatever else there is may be an answer to the quote.
func (f *quoteFinder) strikeUnsure(t *text, b block, inRun []bool) {
	follows := false
	for _, l := range b.lines {
		struck := slices.Clone(inRun[l.from:l.to])
		widen(struck)
		matches := !slices.Contains(struck, false) || follows && f.has(t.hash(asLine, l.from, l.to))
		follows = matches && !f.unsure[l.text]
		if follows {
			fill(t.struck[l.from:l.to])
			f.unsure[l.text] = true
		}
	}
}

// strikeAgain strikes the same lines in the own text, which lacks their introduction.
func (f *quoteFinder) strikeAgain(t *text) {
	for _, l := range t.lines {
		if f.unsure[l.text] {
			fill(t.struck[l.from:l.to])
			delete(f.unsure, l.text)
		}
	}
}

// widen strikes the few words between a run and the ends of its line, which runs that are
// kept at a stride may miss.
func widen(struck []bool) {
	first := slices.Index(struck, true)
	if first < 0 {
		return
	}
	if first < stride {
		fill(struck[:first])
	}
	if tail := struck[max(first, len(struck)-stride):]; slices.Contains(tail, true) {
		fill(tail)
	}
}
