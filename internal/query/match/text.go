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

// withoutStopWords drops the parts that are only an unquoted word such as "the", unless nothing else would be left.
func withoutStopWords(parts []syntax.Node) []syntax.Node {
	kept := slices.DeleteFunc(slices.Clone(parts), func(n syntax.Node) bool {
		t, isText := n.(syntax.Text)
		return isText && t.Field == "" && !t.Quoted && !t.Prefix && !analysis.HasTerms(t.Value)
	})
	if len(kept) == 0 {
		return parts
	}
	return kept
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
	groupedAmount = regexp.MustCompile(`^\D?(\d{1,3}(?:[,.']\d{3})+)([.,]\d\d)?\D*$`)
	plainAmount   = regexp.MustCompile(`^\D?(\d{1,3})(\d{3})([.,]\d\d)\D*$`)
	// code has a series of letters before its number, or is a long number. 2026-1 is not 20261.
	code = regexp.MustCompile(`^\W*(?:[A-Za-z]+[-/_]\d[\w/-]*|[\dA-Z][\w /-]{8,})\W*$`)
)

// otherSpellings returns the tests for a number with or without its separators. The other way round,
// from a query without them to a text with them, is the work of [analysis.Variants].
func otherSpellings(field, value string) []test {
	spelled := func(text string) []test { return []test{phraseTest(field, analysis.NewPhrase(text, false))} }
	if m := groupedAmount.FindStringSubmatch(value); m != nil {
		return spelled(strings.Join(analysis.WordsOf(m[1]), "") + m[2])
	}
	if m := plainAmount.FindStringSubmatch(value); m != nil {
		return spelled(m[1] + "," + m[2] + m[3])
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
	return spelled(joined)
}

func wordTest(field, term, written string) test {
	forms := append(analysis.Forms(written), term)
	t := test{readsText: true, filter: fieldFilter(field), exact: field == ""}
	t.filter.Terms = [][]string{forms}
	t.passes = func(c *candidate) bool {
		if field == "" {
			return slices.ContainsFunc(forms, c.hasTerm)
		}
		var language *analysis.Language
		if field == syntax.Subject {
			language = index.TitleLanguage(c.Message)
		}
		return slices.ContainsFunc(textsOf(c.Message, field), func(text string) bool {
			return slices.ContainsFunc(analysis.AllTerms(text, language), func(t string) bool { return slices.Contains(forms, t) })
		})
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
	if len(p.Words) == 1 && !p.Prefix && analysis.IsStopWord(p.Words[0]) {
		t.filter.Terms = [][]string{{index.StopWordTerm(p.Words[0])}}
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
