package console

import (
	"net/url"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/query/search"
)

// hitLink leads to the page that shows a hit's passage, and scrolls to that.
func hitLink(hit search.Hit, question string) string {
	query := url.Values{"id": {hit.ID.String()}, "q": {question}}
	place := hit.Place
	if place.Part == "" {
		return "thread?" + query.Encode() + "#m-" + hit.ID.String()
	}
	query.Set("part", string(place.Part))
	query.Set("start", strconv.Itoa(place.Start))
	query.Set("end", strconv.Itoa(place.End))
	page := "thread"
	if place.Part == search.InAttachment {
		page = "message"
		query.Set("file", strconv.Itoa(place.Attachment))
	}
	return page + "?" + query.Encode() + "#passage"
}

// place reads what [hitLink] wrote. With wrong values, at worst nothing is marked.
func (v *visit) place() search.Place {
	return search.Place{
		Part:       search.Part(v.field("part")),
		Attachment: v.intField("file"),
		Span:       model.Span{Start: v.intField("start"), End: v.intField("end")},
	}
}

// spanIn returns the place's span if it is in that part, and else an empty one.
func spanIn(place search.Place, part search.Part) model.Span {
	if place.Part != part {
		return model.Span{}
	}
	return place.Span
}

// A body is a text as a page shows it: split around the passage that a search found, if any.
type body struct {
	Before, Passage, After []block
	// Cut says that the end of the text is left out.
	Cut bool
}

// A block is some lines that are all quoted, or all not.
type block struct {
	Quoted bool
	Spans  []span
}

// bodyOf prepares a text, or returns nil for a blank one. It shows at most limit characters,
// unless limit is 0 or that would cut off the passage.
func bodyOf(text string, terms highlighter, passage model.Span, limit int) *body {
	start := len(text) - len(strings.TrimLeftFunc(text, unicode.IsSpace))
	text = strings.TrimRightFunc(text, unicode.IsSpace)
	if text == "" {
		return nil
	}
	b := &body{}
	if limit > 0 {
		shortened := cut(limit, text)
		b.Cut = shortened != text && passage.End <= len(shortened)-len("…")
		if b.Cut {
			text = shortened
		}
	}
	start = min(start, len(text))
	from := runeStart(text, max(passage.Start, start))
	to := runeStart(text, max(passage.End, from))
	runs := markQuotes(text)
	b.Before = blocksOf(runs, start, from, terms)
	b.Passage = blocksOf(runs, from, to, terms)
	b.After = blocksOf(runs, to, len(text), terms)
	return b
}

// runeStart returns the last offset up to at where text can be split.
func runeStart(text string, at int) int {
	if at >= len(text) {
		return len(text)
	}
	for at > 0 && !utf8.RuneStart(text[at]) {
		at--
	}
	return at
}

// blocksOf returns what lies between two offsets of the text that runs make up.
func blocksOf(runs []span, from, to int, terms highlighter) []block {
	var blocks []block
	offset := 0
	for _, run := range runs {
		start := max(from-offset, 0)
		end := min(to-offset, len(run.Text))
		if start < end {
			blocks = append(blocks, block{Quoted: run.Marked, Spans: terms.Mark(run.Text[start:end])})
		}
		offset += len(run.Text)
	}
	return blocks
}

// hasMarks reports whether the body has a word of the question.
func (b *body) hasMarks() bool {
	if b == nil {
		return false
	}
	for _, blocks := range [][]block{b.Before, b.Passage, b.After} {
		for _, block := range blocks {
			if len(block.Spans) > 1 { // Only a mark splits a block.
				return true
			}
		}
	}
	return false
}
