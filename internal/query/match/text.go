package match

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/skein/skein/internal/base/model"
	"github.com/skein/skein/internal/query/syntax"
	"github.com/skein/skein/internal/store"
	"github.com/skein/skein/internal/text/analysis"
	"github.com/skein/skein/internal/text/index"
)

// withoutStopWords drops the parts that are only an unquoted word such as "the", unless no other text would be left.
func withoutStopWords(parts []syntax.Node) []syntax.Node {
	kept := slices.DeleteFunc(slices.Clone(parts), func(n syntax.Node) bool {
		t, isText := n.(syntax.Text)
		return isText && t.Field == "" && !t.Quoted && !t.Prefix && !analysis.HasTerms(t.Value)
	})
	if slices.ContainsFunc(kept, syntax.AsksForText) {
		return kept
	}
	return parts
}

var possessive = regexp.MustCompile(`['’]s\PL*$`)

// textTest matches one unquoted word in any of its forms. Anything else is a phrase, also a word such as "read-only".
func textTest(t syntax.Text) test {
	if t.Quoted || t.Prefix {
		return phraseTest(t.Field, analysis.NewPhrase(t.Value, t.Prefix))
	}
	value := t.Value
	if owner := possessive.ReplaceAllString(value, ""); analysis.HasTerms(owner) {
		value = owner
	}
	tokens := slices.Collect(analysis.Tokens(value))
	if word := tokens[0]; len(tokens) == 1 && word.Term != "" {
		return anyOf(append([]test{wordTest(t.Field, word.Term, value[word.At:word.End])}, otherSpellings(t.Field, value)...)...)
	}
	return anyOf(append([]test{phraseTest(t.Field, analysis.NewPhrase(value, false))}, otherSpellings(t.Field, value)...)...)
}

var (
	groupedAmount = regexp.MustCompile(`^\D?(\d{1,3}(?:[,.']\d{3})+)(?:[.,](\d\d))?\D*$`)
	plainAmount   = regexp.MustCompile(`^\D?(\d{4,12})[.,](\d\d)\D*$`)
	// code has a series of letters before its number, or is a long number. 2026-1 is not 20261.
	code = regexp.MustCompile(`^\W*(?:[A-Za-z]+[-/_]\d[\w/-]*|[\dA-Z][\w /()-]{8,}|(?:\d{3,}\.){2,}\d{4})\W*$`)
)

// otherSpellings returns the tests for a number with or without its separators. The other way round,
// from a query without them to a text with them, is the work of [analysis.Variants].
func otherSpellings(field, value string) []test {
	spelled := func(words ...string) test { // A comma in a phrase stands for any separator.
		return phraseTest(field, analysis.NewPhrase(strings.Join(words, ","), false))
	}
	for _, amount := range []*regexp.Regexp{groupedAmount, plainAmount} {
		if m := amount.FindStringSubmatch(value); m != nil {
			whole := strings.Join(analysis.WordsOf(m[1]), "")
			cents := m[2]
			return []test{spelled(whole, cents), spelled(append(thousands(whole), cents)...)}
		}
	}
	words := analysis.WordsOf(value)
	if len(words) == 1 || !code.MatchString(value) || !strings.ContainsAny(value, "0123456789") {
		return nil
	}
	joined := strings.Join(words, "")
	if strings.Contains(value, " ") { // Spaces may stand anywhere in an IBAN, but PO-17-3 is not PO-1-73.
		for _, term := range analysis.Terms(joined) {
			return []test{wordTest(field, term, joined)}
		}
	}
	return []test{spelled(joined)}
}

// thousands cuts a number into groups of three digits, from its end.
func thousands(digits string) []string {
	if len(digits) <= 3 {
		return []string{digits}
	}
	return append(thousands(digits[:len(digits)-3]), digits[len(digits)-3:])
}

// A word is one of a query, as the terms that count as it.
type word struct{ forms []string }

func (w *word) isAmong(terms []string) bool {
	return slices.ContainsFunc(w.forms, func(form string) bool { return slices.Contains(terms, form) })
}

func wordTest(field, term, written string) test {
	w := &word{forms: append(analysis.Forms(written), term)}
	t := test{filter: fieldFilter(field)}
	t.filter.Terms = [][]string{w.forms}
	if field == "" {
		t.exact = true
		t.words = []*word{w}
		t.passes = func(c *candidate) bool { return c.hasWord(w) }
		return t
	}
	t.readsText = field == syntax.Subject // The text may tell the subject's language.
	t.passes = func(c *candidate) bool {
		var language *analysis.Language
		if field == syntax.Subject {
			language = index.TitleLanguage(c.Message)
		}
		hasWord := func(text string) bool { return w.isAmong(analysis.AllTerms(text, language)) }
		return slices.ContainsFunc(textsOf(c.Message, field), hasWord)
	}
	return t
}

// maxPhraseBits is enough to rule out nearly all messages, and leaves the filter room for further phrases.
const maxPhraseBits = 30

func phraseTest(field string, p analysis.Phrase) test {
	t := test{readsText: field == "", filter: fieldFilter(field)}
	if field == "" {
		t.phrases = []analysis.Phrase{p}
	}
	terms, bits := index.OfPhrase(p)
	t.filter.Terms = terms
	if term := index.StopWordTerm(p.Words[0]); term != "" && len(p.Words) == 1 && !p.Prefix {
		t.filter.Terms = [][]string{{term}}
		t.exact = field == ""
	}
	for _, bit := range bits[:min(len(bits), maxPhraseBits)] {
		t.filter.PairBits = append(t.filter.PairBits, []uint32{bit})
	}
	t.passes = func(c *candidate) bool {
		fit, found := findPhrase(c.Message, field, p)
		if found {
			c.fit = max(c.fit, fit)
		}
		return found
	}
	return t
}

func findPhrase(m *model.Message, field string, p analysis.Phrase) (best Fit, found bool) {
	best = Partial
	for _, text := range textsOf(m, field) {
		at, fit := p.Find(text)
		found = found || fit != analysis.Absent
		if fit != analysis.Whole {
			continue
		}
		if field != "" || text != m.Text || !isQuoted(m, p, at) {
			return Direct, true
		}
		best = Quoted
	}
	return best, found
}

// isQuoted reports whether a phrase, which m's text first has at an offset, is only in a quote of a stored message.
func isQuoted(m *model.Message, p analysis.Phrase, at int) bool {
	if !m.ParentStored {
		return false
	}
	if strings.HasPrefix(m.Text, m.OwnText) {
		return at >= len(m.OwnText)
	}
	_, fit := p.Find(m.OwnText)
	return fit != analysis.Whole
}

func fieldFilter(field string) store.Filter {
	if field == syntax.Filename {
		return store.Filter{Any: [][]string{{index.HasAttachment}}}
	}
	return store.Filter{}
}

// textsOf returns the texts of m's field. Those of the field "" are all that [index.Words] reads.
func textsOf(m *model.Message, field string) (texts []string) {
	if field != syntax.Filename {
		texts = append(texts, m.Title())
	}
	if field != syntax.Subject {
		for _, a := range m.Attachments {
			texts = append(texts, a.Name)
		}
	}
	if field != "" {
		return texts
	}
	texts = append(texts, cmp.Or(m.Text, m.OwnText), index.PersonText(m.From))
	for _, a := range slices.Concat(m.To, m.Cc) {
		texts = append(texts, index.PersonText(a))
	}
	for _, file := range m.Attached {
		texts = append(texts, file)
	}
	return texts
}
