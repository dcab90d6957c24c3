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

// These marks begin the stems of other languages, and the parts of compounds. They keep those apart from the
// English terms, so that another language's rules never make a word match English mail.
const (
	stemMark = "0f"
	partMark = "0p"
)

const (
	// minStemLetters is the length of the shortest foreign stem, and of the shortest part of a compound.
	minStemLetters = 4
	// minPartStem is the length from which a part is looked for by its stem. A shorter one begins too many words.
	minPartStem = 5
)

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
		tail := l.partStem(string(letters[cut:]))
		parts = append(parts, Variant{Term: partMark + head, Part: true}, Variant{Term: partMark + tail, Part: true})
	}
	return parts
}

// partStem returns the form of a word as the part of a compound.
func (l *Language) partStem(lower string) string {
	if stem := l.stem(lower); utf8.RuneCountInString(stem) >= minPartStem {
		return stem
	}
	if utf8.RuneCountInString(lower) > minStemLetters {
		lower = strings.TrimSuffix(lower, "e") // Miete is in Mietvertrag.
	}
	return fold(lower)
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
		if l.compounds && utf8.RuneCountInString(lower) >= minStemLetters {
			forms = append(forms, partMark+l.partStem(lower))
		}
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
	for _, mark := range []string{stemMark, partMark} {
		if stem, isMarked := strings.CutPrefix(variant, mark); isMarked {
			return strings.Contains(word.Word, stem)
		}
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
	return TermOf(spelled)
}

// foreignTerm returns "" for a stem that is too short to tell words apart.
// Where the script tells the language, no other language's stem can be taken for it, so it may be shorter.
func foreignTerm(stem string) string {
	least := minStemLetters
	if languageOfScript(stem) != nil {
		least--
	}
	if utf8.RuneCountInString(stem) < least {
		return ""
	}
	return stemMark + stem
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
