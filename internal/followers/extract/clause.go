package extract

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

// A sentence often gives a fact beside a courtesy or a request. Only the clauses that hold the fact are judged.

// clauseEnd also ends a preamble such as "Please note that".
var clauseEnd = regexp.MustCompile(`(?i)[,;:] | [-–—]+ |—| but |\b(?:note|aware|advised|informed|you know) that `)

func clausesOf(sentences ...string) []string {
	var clauses []string
	for _, sentence := range sentences {
		clauses = append(clauses, clauseEnd.Split(sentence, -1)...)
	}
	return slices.DeleteFunc(clauses, func(clause string) bool { return strings.TrimSpace(clause) == "" })
}

// holding returns the fewest of some clauses that have all that they share with a statement, the richest first.
func holding(clauses []string, statement string) []string {
	var held []string
	wanted := termsOf(statement)
	for {
		var (
			richest string
			most    int
		)
		for _, clause := range clauses {
			if shared := countShared(termsOf(clause), wanted); shared > most {
				richest = clause
				most = shared
			}
		}
		if most == 0 {
			return held
		}
		held = append(held, richest)
		given := termsOf(richest)
		maps.DeleteFunc(wanted, func(term string, _ bool) bool { return given[term] })
	}
}

// clausesFor returns the clauses of the quoted sentences on which a statement rests.
func (c citation) clausesFor(statement string) []string {
	return holding(clausesOf(c.sentences...), statement)
}
