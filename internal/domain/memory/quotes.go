package memory

import (
	"context"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/skein/skein/internal/base/model"
)

// MaxQuoteBytes is the length of the longest quote.
const MaxQuoteBytes = 2000

// FindQuote returns a quote as it stands in a text, on one line. Case, spacing and the shape of quotation marks
// and dashes may differ. A quote has a letter or a digit, and cuts no word or number: "$34" is not in "$349".
func FindQuote(text, quote string) (words string, found bool) {
	wanted := strings.Map(foldRune, oneLine(quote))
	if len(wanted) > MaxQuoteBytes || !strings.ContainsFunc(wanted, isWordRune) {
		return "", false
	}
	line := oneLine(text)
	folded := strings.Map(foldRune, line) // It has a rune for each of line's.
	for from := 0; ; {
		i := strings.Index(folded[from:], wanted)
		if i < 0 {
			return "", false
		}
		begin := from + i
		if !cutsWord(folded, begin) && !cutsWord(folded, begin+len(wanted)) {
			skipped := utf8.RuneCountInString(folded[:begin])
			return string([]rune(line)[skipped:][:utf8.RuneCountInString(wanted)]), true
		}
		from = begin + 1
	}
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func foldRune(r rune) rune {
	switch r {
	case '‘', '’':
		return '\''
	case '“', '”':
		return '"'
	case '‐', '‑', '–', '—':
		return '-'
	}
	return unicode.ToLower(r)
}

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// cutsWord reports whether an offset lies inside a word, or inside a number such as 1,200.
func cutsWord(text string, at int) bool {
	before, beforeSize := utf8.DecodeLastRuneInString(text[:at])
	after, afterSize := utf8.DecodeRuneInString(text[at:])
	if before == ',' || before == '.' {
		before, _ = utf8.DecodeLastRuneInString(text[:at-beforeSize])
		return unicode.IsDigit(before) && unicode.IsDigit(after)
	}
	if after == ',' || after == '.' {
		after, _ = utf8.DecodeRuneInString(text[at+afterSize:])
		return unicode.IsDigit(before) && unicode.IsDigit(after)
	}
	isSpaced := func(r rune) bool { // These scripts put no spaces between words.
		return isWordRune(r) && !unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
	}
	return isSpaced(before) && isSpaced(after)
}

// SetOwnText notes the new own text of messages that were edited or redacted. A memory loses each quote
// that no longer stands there, with the entities that were drawn along with it, and keeps the source.
func (e *Edit) SetOwnText(texts map[model.ID]string) {
	outdated := func(s Source) bool {
		text, changed := texts[s.ID]
		if !changed || s.Quote == "" {
			return false
		}
		_, found := FindQuote(text, s.Quote)
		return !found
	}
	e.try(func(ctx context.Context) error {
		dependants, err := e.dependants(ctx, slices.Collect(maps.Keys(texts)))
		if err != nil {
			return err
		}
		for _, r := range existing(dependants, e.current) {
			edited := r.clone()
			if edited.dropQuotes(outdated) {
				e.put(edited)
			}
		}
		return nil
	})
}

// dropQuotes reports whether it has changed r.
func (r *record) dropQuotes(outdated func(Source) bool) bool {
	changed := false
	for i, a := range r.Assertions {
		for j, source := range a.Sources {
			if outdated(source) {
				a.Sources[j].Quote = ""
				r.Assertions[i].Entities = nil
				changed = true
			}
		}
	}
	return changed
}

// quotes returns the distinct words that r quotes from a source.
func (r *record) quotes(source model.ID) []string {
	var quotes []string
	for s := range r.eachSource() {
		if s.ID == source && s.Quote != "" && !slices.Contains(quotes, s.Quote) {
			quotes = append(quotes, s.Quote)
		}
	}
	return quotes
}
