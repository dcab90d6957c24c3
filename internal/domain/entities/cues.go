package entities

import (
	"regexp"
	"strings"
)

// A cue is a kind of reference, with the words that announce its number.
type cue struct {
	// name begins the name of each such reference.
	name string
	// words are separated by spaces. An underscore joins two, and a word in capitals counts only in capitals.
	words string
	// bare is the fewest digits of a number that follows the word directly, or 0 if it needs a mark such as "#" or "no.".
	bare int
	// marked is the fewest digits after a mark.
	marked int
}

var cues = []cue{
	{"invoice", "invoice inv invoiceno rechnung rechnungsnummer rechnungsnr facture factura fattura factuur fatura faktura", 3, 1},
	{"order", "order ORD sales_order work_order bestellung bestellnummer auftrag auftragsnummer commande pedido ordine", 3, 2},
	{"purchase order", "purchase_order PO P_O", 3, 2},
	{"ticket", "ticket tkt", 3, 1},
	{"contract", "contract vertrag vertragsnummer contrat contrato", 4, 2},
	{"contract", "agreement", 0, 3},
	{"case", "case", 5, 3},
	{"deal", "deal", 4, 3},
	{"quote", "quote quotation estimate angebot devis", 4, 3},
	{"credit note", "credit_note credit_memo gutschrift", 3, 2},
	{"receipt", "receipt", 4, 3},
	{"booking", "booking reservation buchung buchungsnummer", 5, 3},
	{"confirmation", "confirmation", 0, 4},
	{"shipment", "shipment waybill AWB", 4, 3},
	{"shipment", "tracking", 0, 6},
	{"return", "RMA", 3, 2},
	{"claim", "claim", 5, 3},
	{"policy", "policy", 0, 4},
	{"request", "request requisition", 0, 4},
	{"incident", "incident INC", 4, 3},
	{"bug", "bug", 3, 2},
	{"issue", "issue", 0, 2},
	{"pull request", "pull_request merge_request PR", 3, 2},
	{"docket", "docket", 3, 2},
	{"decision", "decision resolution", 0, 3},
	{"senate bill", "senate_bill SB S_B", 2, 1},
	{"assembly bill", "assembly_bill AB A_B", 2, 1},
	{"house bill", "house_bill HB H_R", 2, 1},
	{"reference", "reference ref aktenzeichen", 0, 4},
}

var letteredPattern = regexp.MustCompile(`^\d{1,4}[A-Za-z]$`)

// isLettered reports whether a number is a bill's with a letter, as in "SB 6x". After any other cue that is a measure.
func (c *cue) isLettered(number string) bool {
	return strings.HasSuffix(c.name, " bill") && letteredPattern.MatchString(number)
}

// A cueWord is one way to write a cue.
type cueWord struct {
	*cue
	needsCapitals bool
}

// cueWords are keyed in lower case. firstWords has the first of each pair of words.
var cueWords, firstWords = indexCues()

func indexCues() (map[string]cueWord, map[string]bool) {
	words := map[string]cueWord{}
	first := map[string]bool{}
	for i := range cues {
		for word := range strings.FieldsSeq(cues[i].words) {
			lower := strings.ToLower(word)
			words[lower] = cueWord{&cues[i], word != lower}
			if start, _, isPair := strings.Cut(lower, "_"); isPair {
				first[start] = true
			}
		}
	}
	return words, first
}

// cueFor returns the cue that a word or its plural stands for, or nil.
func cueFor(word string) *cue {
	for _, form := range []string{word, strings.TrimSuffix(word, "s")} {
		w, found := cueWords[strings.ToLower(form)]
		if found && (!w.needsCapitals || form == strings.ToUpper(form)) {
			return w.cue
		}
	}
	return nil
}

// cueAt returns the cue that begins with a token, or nil, and how many tokens it takes.
func cueAt(tokens []token, i int) (c *cue, length int) {
	next := tokenAt(tokens, i+1)
	if firstWords[tokens[i].lower()] && (next.isSpaced() || next.gap == "." || next.gap == "_") {
		if pair := cueFor(tokens[i].text + "_" + next.text); pair != nil {
			return pair, 2
		}
	}
	word := tokens[i].text
	if start, mark, found := strings.Cut(word, "-"); found && marks[strings.ToLower(mark)] { // Rechnung-Nr.
		word = start
	}
	return cueFor(word), 1
}

// gluedCue splits a token such as "INV-2041" or "PO4500" into its cue and its number. The cue is nil if it has none.
func gluedCue(word string) (c *cue, number string) {
	i := strings.IndexAny(word, "0123456789")
	if i <= 0 {
		return nil, ""
	}
	return cueFor(strings.TrimRight(word[:i], "-/")), word[i:]
}

// marks say that a number follows.
var marks = setOf(`no nos nr num number numbers nummer numéro numero número n nº id ref reference`)
