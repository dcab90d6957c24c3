package sqlite

import (
	"database/sql/driver"
	"encoding/binary"
	"slices"
	"strings"

	"modernc.org/sqlite"

	"github.com/skein/skein/internal/store"
)

// wordingConditions returns w as conditions on the message m. bind turns a value into a parameter.
func wordingConditions(w store.Wording, bind func(any) string) (conditions []string) {
	// FTS5 lists all of a term's rows sooner than it looks a hundred of them up.
	if len(w.Terms) > 0 {
		conditions = append(conditions, "+m.n IN "+rowsWith("words", w.Terms, bind))
	}
	if len(w.NotTerms) > 0 {
		conditions = append(conditions, "m.n NOT IN "+rowsWith("words", [][]string{w.NotTerms}, bind))
	}
	if len(w.PairBits) > 0 {
		conditions = append(conditions, "(SELECT "+hasPairBits(w.PairBits, bind)+" FROM pairs WHERE message = m.n)")
	}
	return conditions
}

// hasPairBits is the condition that a row of the table pairs has a bit of each set.
func hasPairBits(sets [][]uint32, bind func(any) string) string {
	return "skein_has_bits(bitmap, " + bind(packBits(sets)) + ")"
}

// matches is the condition that a row of a full-text table has a term of each set.
func matches(table string, sets [][]string, bind func(any) string) string {
	return table + " MATCH replace(" + bind(termQuery(sets)) + ", '" + prefixMark + "', skein_term_prefix(" + thisCollection + "))"
}

// rowsWith is a subquery for the numbers of the messages that [matches] is true of.
func rowsWith(table string, sets [][]string, bind func(any) string) string {
	return "(SELECT rowid FROM " + table + " WHERE " + matches(table, sets, bind) + ")"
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
	sqlite.MustRegisterFunction("skein_has_bits",
		&sqlite.FunctionImpl{NArgs: 2, Deterministic: true, VolatileArgs: true, Scalar: hasBits})
	sqlite.MustRegisterDeterministicScalarFunction("skein_term_prefix", 1,
		func(_ *sqlite.FunctionContext, args []driver.Value) (driver.Value, error) {
			collection, _ := args[0].(int64)
			return termPrefix(collection), nil
		})
}

// packedBitBytes is the size of a bit in [packBits]: its number, and a byte that is 1 for the last of a set.
const packedBitBytes = 5

// packBits makes one parameter of some sets of bits, since a call of a function costs more than testing them all.
func packBits(sets [][]uint32) (packed []byte) {
	for _, set := range sets {
		for _, bit := range set {
			packed = append(binary.BigEndian.AppendUint32(packed, bit), 0)
		}
		packed[len(packed)-1] = 1
	}
	return packed
}

// hasBits reports whether the bitmap in its first argument has a bit of each set that is packed in its second.
func hasBits(_ *sqlite.FunctionContext, args []driver.Value) (driver.Value, error) {
	bitmap, _ := args[0].([]byte)
	packed, _ := args[1].([]byte)
	if len(bitmap) == 0 {
		return false, nil
	}
	found := false
	for entry := range slices.Chunk(packed, packedBitBytes) {
		bit := binary.BigEndian.Uint32(entry)
		found = found || bitmap[int(bit/8)%len(bitmap)]&(1<<(bit%8)) != 0
		if endsSet := entry[packedBitBytes-1] == 1; endsSet {
			if !found {
				return false, nil
			}
			found = false
		}
	}
	return true, nil
}
