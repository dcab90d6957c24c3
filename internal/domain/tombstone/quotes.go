package tombstone

import (
	"iter"
	"slices"
	"strings"

	"github.com/skein/skein/internal/text/analysis"
	"github.com/skein/skein/internal/text/quote"
)

// An author says to whom a quote is attributed.
type author int

const (
	unknownAuthor author = iota
	forgottenAuthor
	otherAuthor
)

// A block is consecutive lines of one kind and one depth of quoting.
type block struct {
	lines []line
	kind  quote.Kind
	// by is the author of the earlier mail that the lines belong to.
	by author
}

// blocks divides t into blocks. written is the sender's own text, as for [quote.OutlineOf].
// authorIn judges the lines that introduce a quote, such as "On Monday, Ada wrote:".
func (t *text) blocks(written string, authorIn func(introduction []line) author) iter.Seq[block] {
	return func(yield func(block) bool) {
		outline := quote.OutlineOf(t.source, written)
		authors := map[int]author{} // by the depth of quoting
		var introduction *block     // the last one, until its quote begins
		for rest := t.lines; len(rest) > 0; {
			b := firstBlock(rest, outline)
			depth := b.lines[0].depth()
			rest = rest[len(b.lines):]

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

// firstBlock returns the block with which lines begins, without its author.
func firstBlock(lines []line, outline quote.Outline) block {
	kind := outline.Line(lines[0].index)
	depth := lines[0].depth()
	n := 1
	for n < len(lines) && outline.Line(lines[n].index) == kind && lines[n].depth() == depth {
		n++
	}
	return block{lines: lines[:n], kind: kind}
}

// authorAt returns the author of the quote, of the given depth, that b introduces. If the text
// below "Ben wrote:" is not quoted any deeper, nothing shows where his words end, so its author is unknown.
func (b *block) authorAt(depth int) author {
	last := b.lines[len(b.lines)-1]
	if b.by == otherAuthor && depth <= last.depth() && strings.HasSuffix(last.text, ":") {
		return unknownAuthor
	}
	return b.by
}

// depth counts the ">" marks with which the line begins.
func (l line) depth() int {
	return strings.Count(strings.TrimSuffix(l.text, strings.TrimLeft(l.text, "> ")), ">")
}

// A quoteFinder strikes forgotten words in the quoted and forwarded parts of a text.
// It skips the quotes that are attributed to someone else.
type quoteFinder struct {
	// has reports whether a hash is in one of the tombstones that the message points at.
	has func(hash) bool
	// anyAuthor attributes every quote to the forgotten sender. Format 1 does not know who that was.
	anyAuthor bool
	// strict is for testing whether a message quotes the forgotten mail at all. It strikes only what
	// proves that: not the sender's name, not a few shared words, and no quote under another name.
	strict bool
	// attributedOnly strikes only in the quotes that are attributed to the forgotten sender.
	attributedOnly bool
	// struckUnsure has the [quote.Unsure] lines that were struck in the text, for strikeUnsureAgain.
	struckUnsure map[string]bool
}

// strike parses source and strikes its forgotten quotes. written is the sender's own text. Its
// lines are not struck, unless they turn out to be a quote without quote marks.
func (f *quoteFinder) strike(source, written string) *text {
	t := parse(source)
	inRun := t.findRuns(f.has)
	for b := range t.blocks(written, func(introduction []line) author { return f.authorIn(t, introduction) }) {
		switch {
		case f.attributedOnly && b.by != forgottenAuthor:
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

// findNames returns a flag for each word of the lines, which is set in the forgotten sender's name or address.
func (f *quoteFinder) findNames(t *text, lines []line) []bool {
	return findPhrases(t.words[lines[0].from:lines[len(lines)-1].to], asName, f.has, maxPhraseWords)
}

// authorIn returns the author whom a quote's introduction names. A name counts only where no
// address contradicts it, since two people can have one name.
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

// strikeIntroduction strikes the forgotten sender and subject in an attribution line or a quoted header.
func (f *quoteFinder) strikeIntroduction(t *text, b block, inRun []bool) {
	mayBeForgotten := b.by != otherAuthor
	isName := f.findNames(t, b.lines)
	start := b.lines[0].from
	for _, l := range b.lines {
		for i := l.from; i < l.to && !f.strict; i++ {
			if mayBeForgotten {
				t.struck[i] = inRun[i] || isName[i-start]
			} else { // Another person's mail may still have the forgotten sender in To or Cc.
				t.struck[i] = b.kind == quote.Header && isName[i-start]
			}
		}
		// Another person's mail has taken its subject from the forgotten one only if it is a reply or a forward.
		_, value, _ := strings.Cut(strings.Replace(l.text, "：", ":", 1), ":")
		value = strings.Trim(value, "* ")
		if hasTopic(value, f.has) && (mayBeForgotten || analysis.HasReplyMark(value) && !f.strict) {
			fill(t.struck[l.from+1 : l.to]) // The first word is the field's name, which stays.
		}
	}
}

// strikeQuote strikes the forgotten runs and short lines in a quoted block. Anyone may write the
// same short line, so those are struck only with further evidence: the quote is attributed to the
// forgotten sender, or contains a run, or consists mostly of such lines.
func (f *quoteFinder) strikeQuote(t *text, b block, inRun []bool) {
	var wordsInRuns, wordsInShortLines int
	for _, l := range b.lines {
		wordsInRuns += t.strikeRuns(l, inRun)
		if !slices.Contains(t.struck[l.from:l.to], true) && f.hasLine(t, l) {
			wordsInShortLines += l.to - l.from
		}
	}
	from := b.lines[0].from
	to := b.lines[len(b.lines)-1].to
	if wordsInShortLines == 0 && !slices.Contains(t.struck[from:to], true) {
		return
	}
	mostlyForgotten := 2*(wordsInRuns+wordsInShortLines) >= t.weightedLength(from, to)
	if f.strict && !mostlyForgotten && wordsInRuns < minPastedWords {
		clear(t.struck[from:to])
		return
	}
	if b.by == forgottenAuthor || wordsInRuns > 0 || mostlyForgotten {
		for _, l := range b.lines {
			if f.hasLine(t, l) {
				fill(t.struck[l.from:l.to])
			}
		}
	}
}

// hasLine reports whether l is one of the forgotten short lines.
func (f *quoteFinder) hasLine(t *text, l line) bool { return f.has(t.hash(asLine, l.from, l.to)) }

// strikeRuns strikes the words of a quoted line that are in a forgotten run, and returns their weighted length.
func (t *text) strikeRuns(l line, inRun []bool) (length int) {
	struck := t.struck[l.from:l.to]
	// A line without quote marks that begins with other words may be an answer typed into the quote.
	if first := slices.Index(inRun[l.from:l.to], true); first < stride || l.depth() > 0 {
		copy(struck, inRun[l.from:l.to])
		widen(struck)
	}
	for from, to := range stretches(struck) {
		length += t.weightedLength(l.from+from, l.from+to)
	}
	return length
}

// strikeUnsure handles a quote without quote marks, which may be mixed with the answer to it.
// It strikes only whole lines, and each only the first time that it occurs. It strikes a short
// line only directly below another struck line.
func (f *quoteFinder) strikeUnsure(t *text, b block, inRun []bool) {
	belowStruck := false
	for _, l := range b.lines {
		covered := slices.Clone(inRun[l.from:l.to])
		widen(covered)
		isForgotten := !slices.Contains(covered, false) || belowStruck && f.hasLine(t, l)
		if !isForgotten || f.struckUnsure[l.text] {
			belowStruck = false
			continue
		}
		fill(t.struck[l.from:l.to])
		f.struckUnsure[l.text] = true
		belowStruck = true
	}
}

// strikeUnsureAgain strikes in the own text the lines that strikeUnsure has struck in the whole
// text. The own text has lost the introduction above them, so they do not look like a quote there.
func (f *quoteFinder) strikeUnsureAgain(t *text) {
	for _, l := range t.lines {
		if f.struckUnsure[l.text] {
			fill(t.struck[l.from:l.to])
			delete(f.struckUnsure, l.text)
		}
	}
}

// widen extends the struck words of a line to its start or end, if fewer than stride words are
// left there. Only every stride-th run is stored, so runs can miss that many words at each end.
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
