package neo4j

import (
	"regexp"
	"strings"

	"github.com/skein/skein/internal/store"
)

// hasWording is true if message m has the words that [wordingParams] asks for. Cypher has no
// operator for bits, and its bytes are signed.
const hasWording = `all(choice IN $pairBits WHERE any(bit IN choice WHERE
		size(m.pairs) > 0 AND (m.pairs[bit.byte % size(m.pairs)] + 256) / bit.value % 2 = 1))
	AND all(choice IN $withTerms WHERE any(wanted IN choice WHERE m.terms CONTAINS wanted))
	AND none(unwanted IN $notTerms WHERE m.terms CONTAINS unwanted) `

// holdersOfTerms yields each message m that the full-text index has for the Terms in [wordingParams].
var holdersOfTerms = seek("k", "SkeinCollection", headID) + `
	CALL db.index.fulltext.queryNodes('skein_terms', replace($termQuery, '` + prefixMark + `', toString(k.number)))
	YIELD node AS m `

// prefixMark stands for the collection's number in a query of Lucene. No term has it.
const prefixMark = "#"

func wordingParams(w store.Wording) fields {
	return fields{
		"withTerms": each(w.Terms, func(set []string) []string { return each(set, inTermsProperty) }),
		"notTerms":  each(w.NotTerms, inTermsProperty),
		"pairBits":  each(w.PairBits, func(set []uint32) []fields { return each(set, bitParam) }),
		"termQuery": strings.Join(each(w.Terms, luceneClause), " "),
	}
}

// inTermsProperty returns what a [termsProperty] contains if it has the term.
func inTermsProperty(term string) string {
	if beginning, isPrefix := strings.CutSuffix(term, "*"); isPrefix {
		return "_" + beginning
	}
	return "_" + term + " "
}

func bitParam(bit uint32) fields { return fields{"byte": int64(bit / 8), "value": 1 << (bit % 8)} }

var luceneSyntax = regexp.MustCompile(`[[:punct:][:space:]]`)

// luceneClause requires one of the terms.
func luceneClause(terms []string) string {
	choices := each(terms, func(term string) string {
		beginning, isPrefix := strings.CutSuffix(term, "*")
		choice := prefixMark + "_" + luceneSyntax.ReplaceAllString(beginning, `\$0`)
		if isPrefix {
			return choice + "*"
		}
		return choice
	})
	return "+(" + strings.Join(choices, " ") + ")"
}
