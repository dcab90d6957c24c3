package analysis

import (
	"slices"
	"strings"
	"testing"
)

func TestWhichWordsFindAText(t *testing.T) {
	for _, tc := range []struct{ text, found, notFound string }{
		{"Die Rechnungen sind bezahlt.", "Rechnung Rechnungen bezahlte", "Recht"},
		{"Die Nebenkostenabrechnung liegt bei.", "Nebenkosten Abrechnung Abrechnungen", "Miete"},
		{"Der Mietvertrag und die Hausnummer", "Miete Vertrag Verträge Haus Nummer", "Maus"},
		{"Herr Müller kommt.", "Müller Mueller Muller", "Miller"},
		{"Herr Mueller kommt.", "Müller Mueller", "Miller"},
		{"Nous avons payé les factures.", "facture", "facteur"},
		{"Los contratos están firmados.", "contrato firmado", "contra"},
		{"Bijgaand het huurcontract.", "huur contract", "koop"},
		{"Мы получили оплату по новому договору.", "договор оплата новый", "дог"},
		{"The contractor has the password.", "contractors", "contract word"},
		{"Invoice INV0048213 is due.", "0048213 inv0048213", "48213 004821"},
		{"See INV-0418.", "INV0418 0418", "INV418"},
		{"IBAN GB29 NWBK 6016 1331 9268 19 BIC", "GB29NWBK60161331926819", "GB29NWBK6016"},
		{"DE89 3704 0044 0532 0130 00 BIC COBADEFF370", "DE89370400440532013000", "DE89370400440532013001"},
		{"de89\u00a03704 0044\n> 0532 0130 00 100 EUR", "DE89370400440532013000", "DE893704"},
		{"Call (415) 555-0132 or 415.555.0199 on inv-2026-0555", "4155550132 4155550199 INV20260555", "call415"},
		{"Ring +44 113 496 0000.", "441134960000", "44113"},
		{"PO-2024-17-3 500 EUR", "PO2024173", "PO202417"},
		{"It is 1,250.00 or 2.500.000,00", "1250 2500000", "125000"},
		{"Version 4.2.0.1, pages 10-12", "4", "4201 1012"},
	} {
		indexed := AllTerms(tc.text, LanguageOf(tc.text))
		finds := func(word string) bool {
			return slices.ContainsFunc(append(Forms(word), TermOf(word)), func(form string) bool { return slices.Contains(indexed, form) })
		}
		for word := range strings.FieldsSeq(tc.found) {
			if !finds(word) {
				t.Errorf("%s does not find %q", word, tc.text)
			}
		}
		for word := range strings.FieldsSeq(tc.notFound) {
			if finds(word) {
				t.Errorf("%s finds %q", word, tc.text)
			}
		}
	}
}

func TestAStraySignMakesNoLanguage(t *testing.T) {
	for _, text := range []string{
		"Installing package 3 of 7 from cran.example.de: gcc -c main.c -o main.o, then ld main.o -la",
		"Ludwig van Beethoven was born in Bonn, and the rest is history.",
	} {
		if l := LanguageOf(text); l != nil && l != English {
			t.Errorf("%q is taken for the language of %q", text, l.signs[:20])
		}
	}
}

func TestPhraseFind(t *testing.T) {
	for _, tc := range []struct {
		phrase, text string
		want         Fit
	}{
		{"main office", "the MAIN\n> office.", Whole},
		{"main office", "the main offices", Absent},
		{"main office", "office main", Absent},
		{"to be", strings.Repeat("to do ", 50) + "to be", Whole},
		{"main off*", "the main offices", Whole},
		{"cafe", "Le café", Whole},
		{"4.2.0.1", "use 4.2.0.1.", Whole},
		{"4.2.0.1", "use 4.2.0.10 or 14.2.0.1", Absent},
		{"4.2.0.1", "4, 2, 0, 1", Absent},
		{"713.853.1586", "(713) 853-1586", Whole},
		{"250.00", "It is 1,250.00.", Absent},
		{"375.50", "2026-01-15,375.50", Whole},
		{"10.0.0.125", "10.0.0.125,443", Whole},
		{"172.16.0.9", "7,172.16.0.9", Whole},
		{"1,250", "1,250,000", Absent},
		{"1,250", "1,250.00", Partial},
		{"4.2.0", "4.2.0.1", Partial},
		{"4.2.0", "4.2.0.1 and 4.2.0", Whole},
		{"2026-0418", "INV-2026-0418", Partial},
		{"東京", "東京都に住む", Whole},
		{"京都に", "東京に住む", Absent},
	} {
		text, isPrefix := strings.CutSuffix(tc.phrase, "*")
		if _, got := NewPhrase(text, isPrefix).Find(tc.text); got != tc.want {
			t.Errorf("%q in %q: the fit is %d, want %d", tc.phrase, tc.text, got, tc.want)
		}
	}
}

// A store looks a prefix up among stems, which may be shorter than it or end differently.
func TestEachBeginningOfAWordLeadsToItsTerm(t *testing.T) {
	for word := range strings.FieldsSeq(`organizations running happiness happily possibilities relational hoping dying skies
		conspiracy generously effectiveness communities replied feeding sensitivity carefully agreements Kowalczyk`) {
		for length := 2; length <= len(word); length++ {
			sets := NewPhrase(word[:length], true).Terms()
			leadsThere := func(term string) bool {
				beginning, isPrefix := strings.CutSuffix(term, "*")
				return term == TermOf(word) || isPrefix && strings.HasPrefix(TermOf(word), beginning)
			}
			if len(sets) > 0 && !slices.ContainsFunc(sets[0], leadsThere) {
				t.Errorf("%s* is looked up as %q, which misses %q", word[:length], sets[0], TermOf(word))
			}
		}
	}
}

// FuzzPhrase checks what a store's filter relies on: a text that has a phrase has its terms.
func FuzzPhrase(f *testing.F) {
	f.Add("The main office, INV-2026-0418 and 1,250.00 für 東京都", "main office")
	f.Fuzz(func(t *testing.T, text, phrase string) {
		indexed := AllTerms(text, LanguageOf(text))
		p := NewPhrase(phrase, false)
		if _, fit := p.Find(text); fit == Absent {
			return
		}
		for _, set := range p.Terms() {
			if !slices.Contains(indexed, set[0]) {
				t.Errorf("the text has the phrase, but not its term %q", set[0])
			}
		}
	})
}
