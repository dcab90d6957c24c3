package analysis

import (
	"iter"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// A Variant is a further term by which a text can be found.
type Variant struct {
	Term string
	// Part is true if it stands for only a part of a word.
	Part bool
}

// foreignMark begins the stems of other languages. It keeps them apart from the English ones,
// so that another language's rules never make a word match English mail.
const foreignMark = "0f"

// minStemLetters is the length of the shortest foreign stem, and of the shortest part of a compound.
const minStemLetters = 4

var spelledOutUmlauts = strings.NewReplacer("ä", "ae", "ö", "oe", "ü", "ue")

// Variants yields those of a text in the language l, which may be nil. Some may repeat.
//
//	Müller                  mueller
//	Rechnungen              the stem of Rechnung
//	Nebenkostenabrechnung   the stems of Nebenkosten and Abrechnung, among others
//	INV0048213              0048213
//	DE00 1234 5678          de0012345678
//	1,250.00                1250
func Variants(text string, l *Language) iter.Seq[Variant] {
	return func(yield func(Variant) bool) {
		for _, v := range slices.Concat(numberVariants(text), wordVariants(text, l)) {
			if v.Term != "" && len(v.Term) <= maxWordBytes && !yield(v) {
				return
			}
		}
	}
}

func wordVariants(text string, l *Language) (variants []Variant) {
	isForeign := l != nil && l != English
	if !isForeign && isASCII(text) {
		return nil
	}
	seen := map[string]bool{}
	for _, written := range split(text) {
		if !isForeign && isASCII(written) || len(written) > maxWordBytes || seen[written] {
			continue
		}
		seen[written] = true
		lower := lowerCase(written)
		variants = append(variants, Variant{Term: withoutUmlauts(lower)})
		if byScript := languageOfScript(lower); byScript != nil {
			variants = append(variants, Variant{Term: foreignTerm(byScript.stem(lower))})
		} else if isForeign && !hasDigit(lower) {
			variants = append(variants, Variant{Term: foreignTerm(l.stem(lower))})
			variants = append(variants, l.parts(lower)...)
		}
	}
	return variants
}

// parts cuts a compound in two at every place, since no dictionary says where its words meet.
func (l *Language) parts(lower string) (parts []Variant) {
	if !l.compounds {
		return nil
	}
	letters := []rune(lower)
	for cut := minStemLetters; cut <= len(letters)-minStemLetters; cut++ {
		head := fold(string(letters[:cut]))
		tail := l.stem(string(letters[cut:]))
		parts = append(parts, Variant{Term: foreignTerm(head), Part: true}, Variant{Term: foreignTerm(tail), Part: true})
	}
	return parts
}

// Forms returns the variants that count as a word of a query, besides its own term. A lone
// word does not tell its language, so it gets the stem of each.
func Forms(written string) []string {
	lower := lowerCase(written)
	if hasDigit(lower) || len(lower) > maxWordBytes {
		return nil
	}
	languages := latinLanguages
	if l := languageOfScript(lower); l != nil {
		languages = []*Language{l}
	}
	forms := []string{withoutUmlauts(lower)}
	for _, l := range languages {
		forms = append(forms, foreignTerm(l.stem(lower)))
	}
	forms = slices.DeleteFunc(forms, func(form string) bool { return form == "" || len(form) > maxWordBytes })
	slices.Sort(forms)
	return slices.Compact(forms)
}

// QueryWords yields each word of a question that has a term, with its [Forms]. Each form costs a look-up,
// so in an English sentence only the words with a capital or an accent have them.
func QueryWords(question string) iter.Seq2[Token, []string] {
	return func(yield func(Token, []string) bool) {
		isEnglish := LanguageOf(question) == English
		for word := range Tokens(question) {
			var forms []string
			if written := question[word.At:word.End]; !isEnglish || written != word.Word {
				forms = Forms(written)
			}
			if word.Term != "" && !yield(word, forms) {
				return
			}
		}
	}
}

// MayBeFormOf reports whether a word seems to have given its text a variant, or has that as its term.
func MayBeFormOf(variant string, word Token) bool {
	if stem, isForeign := strings.CutPrefix(variant, foreignMark); isForeign {
		return strings.Contains(word.Word, stem)
	}
	return word.Term == variant || hasDigit(variant) && len(variant) >= minPartDigits && strings.Contains(word.Word, variant)
}

// AllTerms returns the terms and the variants of a text in the language l, sorted and each once.
func AllTerms(text string, l *Language) (terms []string) {
	for _, term := range Terms(text) {
		terms = append(terms, term)
	}
	for v := range Variants(text, l) {
		terms = append(terms, v.Term)
	}
	slices.Sort(terms)
	return slices.Compact(terms)
}

// withoutUmlauts returns the term of a word as it is typed without umlauts, or "" if it has none.
func withoutUmlauts(lower string) string {
	spelled := spelledOutUmlauts.Replace(lower)
	if spelled == lower {
		return ""
	}
	return termOf(spelled)
}

// foreignTerm returns "" for a stem that is too short to tell words apart.
func foreignTerm(stem string) string {
	if utf8.RuneCountInString(stem) < minStemLetters {
		return ""
	}
	return foreignMark + stem
}

func lowerCase(written string) string { return strings.ToLower(norm.NFC.String(written)) }

func hasDigit(text string) bool { return strings.ContainsAny(text, "0123456789") }

func isASCII(text string) bool {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}
