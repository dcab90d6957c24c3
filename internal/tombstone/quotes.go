package tombstone

import (
	"iter"
	"slices"
	"strings"

	"github.com/skein/skein/internal/quote"
)

// A quoteFinder strikes forgotten words in the earlier mail that a text holds.
type quoteFinder struct {
	has func(hash) bool
	// strict strikes only what shows that the forgotten mail itself is quoted. The sender's name
	// does not, nor do the words in a quote that is said to be someone else's.
	strict bool
}

// An author is whose a quote is said to be.
type author int

const (
	unknownAuthor author = iota
	forgottenAuthor
	otherAuthor
)

// strike leaves the lines of written alone.
func (f quoteFinder) strike(source, written string) *text {
	t := parse(source)
	outline := quote.OutlineOf(source, written)
	inRun := t.findRuns(f.has)
	isName := t.findPhrases(f.has, maxPhraseWords)
	authors := map[int]author{} // by the depth of quoting
	var introduced *author      // of the next quote
	for kind, block := range t.blocks(outline) {
		switch kind {
		case quote.Written:
		case quote.Quoted:
			if introduced != nil {
				authors[block[0].depth()] = *introduced
				introduced = nil
			}
			f.strikeBlock(t, block, inRun, authors[block[0].depth()])
		case quote.Author:
			introduced = new(f.authorIn(block, isName))
			fallthrough
		case quote.Header:
			for _, l := range block {
				f.strikeIntroduction(t, l, inRun, isName)
			}
		}
	}
	return t
}

func (l line) depth() int {
	return strings.Count(strings.TrimSuffix(l.text, strings.TrimLeft(l.text, "> ")), ">")
}

// blocks yields the stretches of lines that are of one kind, and quoted equally deep.
func (t *text) blocks(outline quote.Outline) iter.Seq2[quote.Kind, []line] {
	return func(yield func(quote.Kind, []line) bool) {
		for rest := t.lines; len(rest) > 0; {
			kind := outline.Line(rest[0].index)
			n := 1
			for n < len(rest) && outline.Line(rest[n].index) == kind && rest[n].depth() == rest[0].depth() {
				n++
			}
			if !yield(kind, rest[:n]) {
				return
			}
			rest = rest[n:]
		}
	}
}

func (f quoteFinder) authorIn(introduction []line, isName []bool) author {
	found := unknownAuthor
	for _, l := range introduction {
		addresses := addressesIn(l.text)
		isForgotten := func(address string) bool { return f.has(authorHash(address)) }
		if slices.ContainsFunc(addresses, isForgotten) || slices.Contains(isName[l.from:l.to], true) {
			return forgottenAuthor
		}
		if len(addresses) > 0 {
			found = otherAuthor
		}
	}
	return found
}

func (f quoteFinder) strikeIntroduction(t *text, l line, inRun, isName []bool) {
	for i := l.from; i < l.to; i++ {
		t.struck[i] = !f.strict && (inRun[i] || isName[i])
	}
	_, value, _ := strings.Cut(strings.Replace(l.text, "：", ":", 1), ":")
	if hasTopic(strings.Trim(value, "* "), f.has) {
		fill(t.struck[l.from+1 : l.to]) // The name of the subject's field stays.
	}
}

// strikeBlock strikes the runs in some quoted lines. Anyone may write the same short line, so those
// go only where the quote is evidently of the forgotten mail: it is said to be its sender's, or
// is made of such lines for the most part, or has a run and is not said to be another's.
func (f quoteFinder) strikeBlock(t *text, block []line, inRun []bool, by author) {
	if f.strict && by == otherAuthor {
		return
	}
	from := block[0].from
	to := block[len(block)-1].to
	copy(t.struck[from:to], inRun[from:to])
	var short []line
	shortWords := 0
	for _, l := range block {
		widen(t.struck[l.from:l.to])
		if f.has(t.hash(asLine, l.from, l.to)) {
			short = append(short, l)
			shortWords += l.to - l.from
		}
	}
	if len(short) == 0 {
		return
	}
	mostlyShort := 2*shortWords >= t.tellingLength(from, to)
	hasRun := slices.Contains(inRun[from:to], true)
	if by == forgottenAuthor && !f.strict || mostlyShort || hasRun && by != otherAuthor {
		for _, l := range short {
			fill(t.struck[l.from:l.to])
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
