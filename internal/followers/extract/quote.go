package extract

import (
	"strings"

	"github.com/skein/skein/internal/domain/memory"
	"github.com/skein/skein/internal/text/analysis"
	"github.com/skein/skein/internal/text/sentence"
)

const (
	// A shorter quote, such as "we agree", could be given for anything.
	minQuoteWords = 3
	minQuoteTerms = 2
	// A longer quote has so many names and numbers that they would prove nothing.
	maxQuoteBytes = 700
)

// A citation is a quote in its message.
type citation struct {
	*source
	// quote is spelt as in the message.
	quote string
	// sentences are the whole ones that the quote touches, and lead is the one before them.
	sentences []string
	lead      string
	// inherited is a subject that the message leaves to its thread.
	inherited string
}

// cite looks for a quote in a part. A model may have put quotation marks around it, or a full stop after it.
func (p part) cite(quote string) (_ citation, found bool) {
	quote, found = memory.FindQuote(p.words(), strings.Trim(quote, " \n\"'“”‘’.,;…"))
	if !found {
		return citation{}, false
	}
	c := citation{source: p.source, quote: quote}
	// A part may begin or end within a sentence, so the sentences are those of the whole text.
	line := oneLine(p.text)
	skipped := len(oneLine(p.text[:p.start]))
	start := skipped + strings.Index(line[skipped:], quote)
	read := 0
	for _, next := range sentence.Split(p.text) {
		offset := strings.Index(line[read:], next.Text)
		if offset < 0 {
			continue
		}
		if read+offset >= start+len(quote) {
			break
		}
		read += offset + len(next.Text)
		if read <= start {
			c.lead = next.Text
		} else {
			c.sentences = append(c.sentences, next.Text)
		}
	}
	if len(c.sentences) == 0 {
		c.sentences = []string{quote}
	}
	return c, true
}

// passage returns the quote's sentences as one text.
func (c citation) passage() string { return strings.Join(c.sentences, " ") }

func isTrivial(quote string) bool {
	var words, terms int
	for token := range analysis.Tokens(quote) {
		words++
		if token.Term != "" {
			terms++
		}
		if words >= minQuoteWords && terms >= minQuoteTerms {
			return false
		}
	}
	return true
}
