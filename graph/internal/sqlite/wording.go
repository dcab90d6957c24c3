package sqlite

import (
	"database/sql/driver"
	"strings"

	"modernc.org/sqlite"

	"github.com/skein/skein/internal/store"
)

// wordingConditions returns w as conditions on the message m. bind turns a value into a parameter.
func wordingConditions(w store.Wording, bind func(any) string) (conditions []string) {
	matches := func(query string) string {
		return "words MATCH replace(" + bind(query) + ", '" + prefixMark + "', skein_term_prefix(" + thisCollection + "))"
	}
	var bitTests []string
	for _, set := range w.PairBits {
		tests := make([]string, len(set))
		for i, bit := range set {
			tests[i] = bind(bit)
		}
		bitTests = append(bitTests, "skein_has_bit(bitmap, "+strings.Join(tests, ", ")+")")
	}
	hasBits := strings.Join(bitTests, " AND ")

	switch {
	case len(w.Terms) > 0 && hasBits != "":
		conditions = append(conditions, `m.n IN (SELECT message FROM words CROSS JOIN pairs ON message = words.rowid
			WHERE `+matches(termQuery(w.Terms))+" AND "+hasBits+")")
	case len(w.Terms) > 0:
		conditions = append(conditions, "m.n IN (SELECT rowid FROM words WHERE "+matches(termQuery(w.Terms))+")")
	case hasBits != "":
		conditions = append(conditions, "(SELECT "+hasBits+" FROM pairs WHERE message = m.n)")
	}
	if len(w.NotTerms) > 0 {
		conditions = append(conditions, "m.n NOT IN (SELECT rowid FROM words WHERE "+matches(termQuery([][]string{w.NotTerms}))+")")
	}
	return conditions
}

// prefixMark stands for the collection's [termPrefix] in a query of FTS5. No term has it.
const prefixMark = "#"

// termQuery returns the query of FTS5 for the messages that hold a term of each set.
func termQuery(sets [][]string) string {
	clauses := make([]string, len(sets))
	for i, set := range sets {
		choices := make([]string, len(set))
		for j, term := range set {
			beginning, isPrefix := strings.CutSuffix(term, "*")
			choices[j] = quoted(prefixMark + beginning)
			if isPrefix {
				choices[j] += "*"
			}
		}
		clauses[i] = "(" + strings.Join(choices, " OR ") + ")"
	}
	return strings.Join(clauses, " AND ")
}

// quoted returns a string of FTS5's queries, in which nothing is syntax.
func quoted(term string) string { return `"` + strings.ReplaceAll(term, `"`, `""`) + `"` }

// The driver keeps one list of functions for the whole program, so the names have a prefix.
func init() {
	sqlite.MustRegisterFunction("skein_has_bit",
		&sqlite.FunctionImpl{NArgs: -1, Deterministic: true, VolatileArgs: true, Scalar: hasBit})
	sqlite.MustRegisterDeterministicScalarFunction("skein_term_prefix", 1,
		func(_ *sqlite.FunctionContext, args []driver.Value) (driver.Value, error) {
			collection, _ := args[0].(int64)
			return termPrefix(collection), nil
		})
}

// hasBit reports whether the bitmap in its first argument has one of the bits that the others number.
func hasBit(_ *sqlite.FunctionContext, args []driver.Value) (driver.Value, error) {
	bitmap, _ := args[0].([]byte)
	if len(bitmap) == 0 {
		return false, nil
	}
	for _, arg := range args[1:] {
		bit, _ := arg.(int64)
		if bitmap[bit/8%int64(len(bitmap))]&(1<<(bit%8)) != 0 {
			return true, nil
		}
	}
	return false, nil
}
