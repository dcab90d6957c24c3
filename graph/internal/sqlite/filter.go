package sqlite

import (
	"database/sql"
	"fmt"
	"strings"
	"time"

	"github.com/skein/skein/internal/store"
)

// filter returns f as further conditions on the message m, and args with theirs.
func filter(f store.Filter, args []any) (string, []any) {
	bind := binder(&args)
	has := func(facet string) string { return "instr(m.facets, " + bind(facetText(facet)) + ") > 0" }
	hasAny := func(facets []string) string {
		tests := make([]string, len(facets))
		for i, facet := range facets {
			tests[i] = has(facet)
		}
		// Unlike a chain of ORs, a list may be empty, and has no limit of depth.
		return "1 IN (" + strings.Join(tests, ", ") + ")"
	}

	conditions := []string{""}
	for _, facet := range f.With {
		conditions = append(conditions, has(facet))
	}
	if len(f.Without) > 0 {
		conditions = append(conditions, "NOT "+hasAny(f.Without))
	}
	for _, set := range f.Any {
		conditions = append(conditions, hasAny(set))
	}
	if !f.After.IsZero() {
		conditions = append(conditions, "m.date >= "+bind(f.After.UnixMicro()))
	}
	if !f.Before.IsZero() {
		conditions = append(conditions, "m.date < "+bind(f.Before.UnixMicro()), "m.date > "+bind(time.Time{}.UnixMicro()))
	}
	conditions = append(conditions, wordingConditions(f.Wording, bind)...)
	return strings.Join(conditions, " AND "), args
}

// binder returns a function that appends a value to args, and returns the name of its parameter.
func binder(args *[]any) func(value any) string {
	return func(value any) string {
		name := fmt.Sprint("f", len(*args))
		*args = append(*args, sql.Named(name, value))
		return ":" + name
	}
}

// allPassing returns the FROM and WHERE clauses for the messages m of the reader's collection that pass f, and args
// with their own. Unlike [filter], which tests one message after another, it starts from the full-text tables.
func allPassing(f store.Filter, args []any) (string, []any) {
	bind := binder(&args)
	conditions := []string{"m.collection = " + thisCollection}
	rest := f
	rest.Terms = nil
	var from string
	switch {
	case len(f.Terms) == 0:
		// This index has each message's id, thread and date, and its entries are far shorter than the rows.
		from = "message m INDEXED BY message_by_thread"
		conditions = append(conditions, facetConditions("m.n", f, bind)...)
		rest = store.Filter{After: f.After, Before: f.Before, Wording: f.Wording}
	case len(f.PairBits) == 0: // Words mostly leave fewer messages than facets do, so it is quicker to test those on each.
		from = "words CROSS JOIN message m ON m.n = words.rowid"
		conditions = append(conditions, matches("words", f.Terms, bind))
		if f.HasRareFacet { // This spares reading the rows of a common word.
			conditions = append(conditions, facetConditions("words.rowid", store.Filter{With: f.With}, bind)...)
		}
	default:
		from = "words CROSS JOIN pairs ON pairs.message = words.rowid CROSS JOIN message m ON m.n = pairs.message"
		conditions = append(conditions, matches("words", f.Terms, bind), hasPairBits(f.PairBits, bind))
		rest.PairBits = nil
	}
	where, args := filter(rest, args)
	return " FROM " + from + " WHERE " + strings.Join(conditions, " AND ") + where, args
}
